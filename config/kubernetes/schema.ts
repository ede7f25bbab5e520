import * as z from 'zod';

const NAME = '[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?';
const KEY = `([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/)?${NAME}`;

export const nodeLabels = z.record(
  z.string().regex(new RegExp(`^${KEY}$`), 'a label such as `example.org/role`'),
  z.string().regex(new RegExp(`^(${NAME})?$`), 'up to 63 letters, digits and inner `-_.`'),
);

export const nodeTaints = z.array(
  z
    .string()
    .regex(
      new RegExp(`^${KEY}(=(${NAME})?)?:(NoSchedule|PreferNoSchedule|NoExecute)$`),
      '`key:Effect` or `key=value:Effect`, with NoSchedule, PreferNoSchedule or NoExecute',
    ),
);

import * as z from 'zod';
import { subnetOf, prefixLength } from '../../lib/addresses';
import { ipv4Cidr } from '../format/values';

const LABEL = '[a-zA-Z0-9]([-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?';
const LABEL_FORM = 'up to 63 letters and digits, with `-_.` only between them';

export const labels = z.record(
  z
    .string()
    .regex(
      new RegExp(`^(?!hetzner\\.cloud/)([a-zA-Z0-9]([-_.a-zA-Z0-9]{0,251}[a-zA-Z0-9])?/)?${LABEL}$`),
      `${LABEL_FORM}, after an optional \`prefix/\` other than \`hetzner.cloud/\``,
    ),
  z.string().regex(new RegExp(`^(${LABEL})?$`), LABEL_FORM),
);

export const location = z.string().regex(/^[a-z]+\d*$/, 'a location such as `nbg1`, not a data centre');

/** An IPv4 range that is given by its first address, and is no smaller than `/smallest`. */
export function range(smallest: number): z.ZodType<string> {
  const isValid = (cidr: string): boolean => subnetOf(cidr) === cidr && prefixLength(cidr) <= smallest;
  return ipv4Cidr.refine(
    (cidr) => !ipv4Cidr.safeParse(cidr).success || isValid(cidr),
    `write a range of /${smallest} or larger by its first address, such as \`10.0.1.0/24\``,
  );
}

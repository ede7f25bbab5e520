import * as z from 'zod';

export interface Marks {
  /** A wrong value here may be a secret, so it is never shown. */
  sensitive?: true;
  /** The value is a secret's name, which `secrets` must declare. */
  secretName?: true;
  /** The value lists rules whose warnings are ignored for the thing that has it. */
  ruleNames?: true;
  /** Defaults fill this in before it is checked, so its required keys need not be written. */
  inherits?: true;
  /** The value is passed on to a system whose own files take a bare `yes`, `no`, `on` or `off` for a boolean. */
  wordsAreBooleans?: true;
}

/** What the loader needs to know of a schema beyond its shape: `schema.register(marks, { sensitive: true })`. */
export const marks = z.registry<Marks>();

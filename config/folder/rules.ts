// The rules that the loader applies while it reads, before there is a model to check.
import type { RuleInfo } from '../diagnostics/rule';

export const LIMITS = { fileMb: 4, tokens: 600_000, depth: 64, values: 1_000_000 } as const;

const error = (name: string, why: string): RuleInfo => ({ name, severity: 'error', why });

export const UNKNOWN_FILE = error(
  'unknown-file',
  "A file whose name is nearly one of siteform's would be passed over, and the next deploy would destroy what it declares.",
);
export const DUPLICATE_FILE = error(
  'duplicate-file',
  'A site file may end in `.yaml` or `.yml`. With both present, edits to one of them would have no effect.',
);
export const UNREADABLE_FILE = error(
  'unreadable-file',
  'A site file is text in UTF-8, or in UTF-16 with a byte order mark. Guessing at another encoding could change names.',
);
export const MISSING_FILE = error(
  'missing-file',
  'A snippet, a patch, and a file of values or keys are read when the site is synthesized. A path starts from the folder of the file that names it.',
);
export const BAD_EXTENDS = error(
  'bad-extends',
  "`extends` names a folder with another site's files, which may itself extend a third, but never this one.",
);
export const TOO_LARGE = error(
  'too-large',
  `A site file holds at most ${LIMITS.fileMb} MB, ${LIMITS.tokens} tokens, ${LIMITS.depth} levels of nesting, and ` +
    `${LIMITS.values} values once its aliases are expanded. The limits keep a mistake from taking all of a machine's memory.`,
);
export const YAML_SYNTAX = error(
  'yaml-syntax',
  'Each site file is one YAML document. Only the first syntax error in a file is shown, as the rest tend to follow from it.',
);
export const DUPLICATE_KEY = error(
  'duplicate-key',
  'Many YAML readers keep only the last of two equal keys. Under `vms`, that drops a machine without a word.',
);
export const UNKNOWN_KEY = error(
  'unknown-key',
  'A misspelt key would leave its setting at the default. Keys that begin with `x-` are ignored, as a home for anchors.',
);
export const MISSING_KEY = error('missing-key', 'Some settings, such as a VMID or a storage, have no safe default.');
export const INVALID_VALUE = error(
  'invalid-value',
  'The system behind this setting would refuse the value, often only in the middle of a deploy.',
);
export const SECRET_VALUE = error(
  'secret-value',
  'Site files are committed, so they hold only public keys and the names of secrets. The value is never printed. ' +
    'If it was a secret and has been pushed, replace it.',
);

export const fileRules: readonly RuleInfo[] = [
  UNKNOWN_FILE,
  DUPLICATE_FILE,
  UNREADABLE_FILE,
  MISSING_FILE,
  BAD_EXTENDS,
  TOO_LARGE,
  YAML_SYNTAX,
  DUPLICATE_KEY,
  UNKNOWN_KEY,
  MISSING_KEY,
  INVALID_VALUE,
  SECRET_VALUE,
];

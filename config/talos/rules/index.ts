import { type Rule, rulesForEach } from '../../diagnostics/rule';
import { accessRules } from './access';
import { addonRules } from './addons';
import { chartValueRules } from './chart-values';
import { keyRules } from './keys';
import { nameRules } from './names';
import { nodeRules } from './nodes';
import { nvidiaRules } from './nvidia';
import { overrideRules } from './overrides';
import { patchRules } from './patches';
import { versionRules } from './versions';

/** Those that Talos shares with k3s are in `kubernetes/`. */
export const talosRules: readonly Rule[] = rulesForEach(
  ({ talos }) => talos?.clusters,
  [
    ...versionRules,
    ...keyRules,
    ...nodeRules,
    ...nvidiaRules,
    ...accessRules,
    ...patchRules,
    ...nameRules,
    ...overrideRules,
    ...addonRules,
    ...chartValueRules,
  ],
);

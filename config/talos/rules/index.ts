import { type Rule, rulesForEach } from '../../diagnostics/rule';
import { accessRules } from './access';
import { addonRules } from './addons';
import { nodeRules } from './nodes';
import { patchRules } from './patches';
import { versionRules } from './versions';

/** Those that Talos shares with k3s are in `kubernetes/`. */
export const talosRules: readonly Rule[] = rulesForEach(
  ({ talos }) => talos?.clusters,
  [...versionRules, ...nodeRules, ...accessRules, ...patchRules, ...addonRules],
);

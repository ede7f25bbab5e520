import { availabilityRules } from './availability/rules';
import { cloudInitRules } from './cloud-init/rules';
import { BAD_IGNORE } from './diagnostics/ignore';
import { catalogOf, type Rule, type RuleInfo } from './diagnostics/rule';
import { fileRules } from './folder/rules';
import { hetznerRules } from './hetzner/rules';
import { k3sRules } from './k3s/rules';
import { kubernetesRules } from './kubernetes/rules';
import { linstorRules } from './linstor/rules';
import { llamacppRules } from './llamacpp/rules';
import { routeRules } from './machines/route-rules';
import { sshRules } from './machines/rules';
import { nvidiaRules } from './nvidia/rules';
import { proxmoxRules } from './proxmox/rules';
import { secretRules } from './secrets/rules';
import { settingsRules } from './settings/rules';
import { stateRules } from './state/rules';
import { talosRules } from './talos/rules';

/** Every check on a resolved site. */
export const siteRules: readonly Rule[] = [
  ...settingsRules,
  ...secretRules,
  ...sshRules,
  ...routeRules,
  ...cloudInitRules,
  ...stateRules,
  ...proxmoxRules,
  ...hetznerRules,
  ...linstorRules,
  ...talosRules,
  ...kubernetesRules,
  ...k3sRules,
  ...nvidiaRules,
  ...llamacppRules,
  ...availabilityRules,
];

/** Every rule that `check` can name. */
export function ruleCatalog(): RuleInfo[] {
  return catalogOf([...fileRules, BAD_IGNORE, ...siteRules]);
}

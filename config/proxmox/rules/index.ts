import { type Rule, rulesFor } from '../../diagnostics/rule';
import { ignoredSetting, mindingAdoption } from './adoption';
import { backupRules } from './backups';
import { bootRules } from './boot';
import { capacityRules } from './capacity';
import { badCount } from './count';
import { creationRules } from './creation';
import { diskRules } from './disks';
import { firewallRules } from './firewall';
import { haRules } from './ha';
import { identityRules } from './identity';
import { imageRules } from './images';
import { networkRules } from './network';
import { passthroughRules } from './passthrough';
import { referenceRules } from './references';
import { replicationRules } from './replication';
import { needsRoot } from './root-login';
import { standaloneRules } from './standalone';
import { templateRules } from './templates';

export const proxmoxRules: readonly Rule[] = rulesFor(
  'proxmox',
  [
    ...referenceRules,
    ...identityRules,
    badCount,
    ...standaloneRules,
    ...creationRules,
    ...networkRules,
    ...firewallRules,
    ...bootRules,
    ...imageRules,
    ...templateRules,
    ...diskRules,
    ...capacityRules,
    ...passthroughRules,
    ...haRules,
    ...replicationRules,
    ...backupRules,
    needsRoot,
    ignoredSetting,
  ].map(mindingAdoption),
);

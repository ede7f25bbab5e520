import { type Rule, rulesFor } from '../../diagnostics/rule';
import { ignoredSetting, mindingAdoption } from './adoption';
import { backupRules } from './backups';
import { bootRules } from './boot';
import { capacityRules } from './capacity';
import { diskRules } from './disks';
import { haRules } from './ha';
import { identityRules } from './identity';
import { imageRules } from './images';
import { networkRules } from './network';
import { passthroughRules } from './passthrough';
import { referenceRules } from './references';
import { replicationRules } from './replication';
import { needsRoot } from './root-login';

export const proxmoxRules: readonly Rule[] = rulesFor(
  'proxmox',
  [
    ...referenceRules,
    ...identityRules,
    ...networkRules,
    ...bootRules,
    ...imageRules,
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

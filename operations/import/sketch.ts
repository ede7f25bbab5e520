import type { LiveBackupJob } from '../../clients/proxmox/types';
import { mapRecord } from '../../lib/records';
import { backupsOf } from './backups';
import { compact, type Draft, type Settings, unlessEmpty } from './draft';

export const GUEST_SECTIONS = ['vms', 'containers'] as const;
export const MAPPING_SECTIONS = ['pci_mappings', 'usb_mappings'] as const;

/** A `proxmox.yaml`, section by section. */
export type SiteFile = Record<string, Settings | undefined>;

/** A site in the making. */
export interface Sketch {
  readonly cluster: Settings;
  readonly nodes: Settings;
  readonly storages?: Settings;
  readonly mappings: Record<(typeof MAPPING_SECTIONS)[number], Map<string, unknown>>;
  readonly drafts: Set<Draft>;
  readonly jobs: Set<LiveBackupJob>;
  /** What concerns no guest of the site. */
  readonly notes: string[];
}

/** The file with every setting spelt out. */
export function fileOf({ cluster, nodes, storages, mappings, drafts, jobs }: Sketch): SiteFile {
  const all = [...drafts].map((draft) => ({ draft, settings: draft.settings }));
  const guests = GUEST_SECTIONS.map((section) => {
    const own = all.filter(({ draft }) => draft.section === section);
    return [section, unlessEmpty(Object.fromEntries(own.map(({ draft, settings }) => [draft.name, settings])))];
  });
  const pools = [...new Set(all.flatMap(({ settings }) => settings.pool ?? []))].sort();
  return compact({
    cluster: { ...cluster, existing_pools: unlessEmpty(pools) },
    nodes,
    storages,
    ...mapRecord(mappings, (section) => unlessEmpty(Object.fromEntries(section))),
    backups: backupsOf([...jobs], [...drafts]),
    ...Object.fromEntries(guests),
  });
}

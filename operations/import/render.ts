import { Document, isMap, isScalar, type Node, type Pair, visit, type YAMLMap } from 'yaml';
import { compact, type Draft, type Settings } from './draft';
import { GUEST_SECTIONS, type SiteFile } from './sketch';

export const SITE_YAML = `format: 1

# While this is false, a deploy changes nothing on the nodes, and no HA or replication entry.
# To see what it would change otherwise: siteform step SITE pve-prepare --check (and pve-ha).
steps: false
`;

const FORMAT = { lineWidth: 120, aliasDuplicateObjects: false, flowCollectionPadding: true };
const ONE_LINE = { lineWidth: 0, collectionStyle: 'flow' } as const;

/** The order of a guest's keys. Those not named come between the two, as they are. */
const FIRST = ['node', 'vmid', 'adopt', 'description', 'tags', 'pool', 'os_type'];
const LAST = [
  ...['network', 'bridge', 'vlan', 'mtu', 'mac', 'firewall', 'ip', 'gateway', 'ipv6', 'gateway6', 'nics', 'dns'],
  ...['search_domain', 'gpus', 'pci', 'usb', 'started', 'on_boot', 'startup', 'protect', 'replication', 'ha'],
];
const BY_SLOT = ['disks', 'nics', 'pci', 'usb', 'mounts', 'devices'];

/** `unmapped` become entries that are commented out. */
export function renderProxmox(file: SiteFile, drafts: Iterable<Draft>, unmapped: [string, Settings][]): string {
  const notes = new Map([...drafts].map((draft) => [draft.name, draft.allNotes]));
  const sections = Object.entries({ ...file, pci_mappings: file.pci_mappings }).map(([name, section]) => {
    const text = section ? renderSection(name, section, notes) : '';
    return name === 'pci_mappings' && unmapped.length > 0 ? text + renderUnmapped(unmapped, !section) : text;
  });
  return sections.filter(Boolean).join('\n');
}

function renderSection(name: string, section: Settings, notes: ReadonlyMap<string, readonly string[]>): string {
  const hasGuests = GUEST_SECTIONS.some((each) => each === name);
  const document = new Document({ [name]: section }, FORMAT);
  visit(document, {
    Pair(_, { key, value }, path) {
      const depth = path.filter(isMap).length;
      const isSlots = BY_SLOT.includes(String(key)) && depth === 3;
      if (!isMap(value) || isSlots || value.has('devices') || depth < (hasGuests ? 3 : 2)) return;
      if (hasGuests && depth === 4) value.items.sort((a, b) => rank(a) - rank(b));
      value.flow =
        new Document(value.toJSON()).toString(ONE_LINE).length + String(key).length + 2 * depth + 8 < FORMAT.lineWidth;
    },
    Seq(_, list) {
      for (const item of list.items) if (isMap(item)) item.flow = true;
      list.flow = list.items.every(isScalar);
      // The library pads lists as it does maps.
      const print = list.toString.bind(list);
      list.toString = (context, ...rest) => print(context && { ...context, flowCollectionPadding: '' }, ...rest);
    },
    Scalar(role, scalar) {
      // Other YAML readers take these for numbers in base 60.
      if (role !== 'key' && /^[\da-f]+(:[\da-f.]+)+$/.test(String(scalar.value))) scalar.type = 'QUOTE_DOUBLE';
    },
  });

  const guests = hasGuests ? (document.get(name) as YAMLMap<Node, YAMLMap>).items : [];
  guests.sort((a, b) => Number(a.value?.get('vmid')) - Number(b.value?.get('vmid')));
  for (const [index, { key, value }] of guests.entries()) {
    key.spaceBefore = index > 0;
    key.commentBefore = notes
      .get(String(key))
      ?.map((note) => ` ${note.replace(/\s/g, ' ')}`)
      .join('\n');
    value?.items.sort((a, b) => rank(a) - rank(b));
  }
  return document.toString(FORMAT);
}

function rank({ key }: Pair): number {
  const name = String(isScalar(key) ? key.value : key);
  return FIRST.includes(name) ? FIRST.indexOf(name) - FIRST.length : LAST.indexOf(name) + 1;
}

function renderUnmapped(entries: [string, Settings][], needsHeading: boolean): string {
  const [heading, ...lines] = renderSection('pci_mappings', compact(Object.fromEntries(entries)), new Map())
    .trimEnd()
    .split('\n');
  const advice = 'These devices have no mapping. To have one made, remove the `#` before it.';
  const commented = [...(needsHeading ? [heading] : []), ...lines].map((line) => `#${line}`);
  return [`# ${advice}`, ...commented, ''].join('\n');
}

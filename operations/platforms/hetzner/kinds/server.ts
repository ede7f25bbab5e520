import { blocks } from '../../../../clients/engine/formats';
import { eachMachine, keysIn, type KeyTable, touches } from '../../../review/kind';
import { hasDeleteProtection, type HetznerKind } from '../kind';

const RESTARTS_FOR = ['server_type', 'public_net', 'placement_group_id', 'rescue', 'iso'];

const KEYS: KeyTable = [
  [/^network\.0\.ip$/, 'ip'],
  [/^delete_protection$/, 'protect'],
];

export const server: HetznerKind = {
  type: 'hcloud_server',
  label: 'server',
  role: 'machine',
  declaredIn: eachMachine,
  holds: () => [{ name: 'its disk' }],
  isProtected: hasDeleteProtection,
  interruptionBy: ({ before, differences }) =>
    before.status !== 'off' && touches(differences, RESTARTS_FOR) ? 'reset' : undefined,
  keysFor: (attribute) => keysIn(KEYS, attribute),
  outline: (values) => `${values.server_type} in ${values.location}`,
  seat(values) {
    const [{ ip } = {}] = blocks(values, 'network');
    return ip ? { id: `address ${ip}`, isExclusive: false } : undefined;
  },
  found: 'servers',
  price: (values, prices) =>
    prices.server(values.server_type, values.location, {
      hasIpv4: blocks(values, 'public_net')[0]?.ipv4_enabled !== false,
      hasBackups: values.backups === true,
    }),
};

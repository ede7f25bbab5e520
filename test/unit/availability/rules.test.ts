import { readdirSync } from 'node:fs';
import { availabilityRules } from '../../../config/availability/rules';
import { diagnose, exampleDir, exampleText, testRule } from '../../support/sites';
import { cluster, DRBD } from './sites';

testRule(
  'failover-overfills-node',
  'one megabyte too many',
  cluster(['db: { node: a, memory_mb: «4001|4000», ha: { nodes: [a, b] } }', 'web: { node: b, memory_mb: 4000 }']),
);

testRule('ha-cannot-restart', 'one allowed node', cluster(['db: { node: a, ha: { nodes: [a«|, b»] } }']));
testRule(
  'ha-cannot-restart',
  'the other node has a guest that it avoids',
  cluster([
    'db1: { node: a, ha: { nodes: [a, b«|, c»], apart_from: [db2] } }',
    'db2: { node: b, ha: { nodes: [a, b, c] } }',
  ]),
);
testRule('ha-cannot-restart', 'one replica', {
  ...cluster(['db: { node: a, storage: drbd, ha: { nodes: [a, b] } } # here']),
  'linstor.yaml': DRBD('c', '[a, b]', '«1|2»'),
});
testRule('ha-cannot-restart', 'a diskless node, and the controller lost', {
  ...cluster(['db: { node: a, storage: drbd, ha: { nodes: [a, c] } } # here']),
  'linstor.yaml': DRBD('«a|b»', '[a, b]', 2),
});

testRule('etcd-single-point', "two voters' disks on one node", {
  ...cluster([
    'k1: { node: a, ip: 10.0.0.11/24 }',
    'k2: { node: b, ip: 10.0.0.12/24 }',
    'k3: { node: c, ip: 10.0.0.13/24, storage: «drbd|nfs» }',
  ]),
  'linstor.yaml': DRBD('b', '[a]', 1).replace('[c]', '[b, c]'),
  'k3s.yaml': `
    clusters:
      home: # here
        version: v1.36.3+k3s1
        token: { secret: token }
        endpoint: { vip: 10.0.0.10 }
        servers: { machines: [k*] }`,
});
testRule(
  'etcd-single-point',
  'two of three control planes in one location',
  {
    'hetzner.yaml': exampleText('hetzner-talos', 'hetzner.yaml').replace('location: hel1', 'location: «fsn1|hel1»'),
    'talos.yaml': exampleText('hetzner-talos', 'talos.yaml').replace('  dev:', '  dev: # here'),
  },
  { example: 'hetzner-talos' },
);

test('a majority of voters on one node is reported once, by the rule that clusters have for it', () => {
  const proxmox = exampleText('k3s-ha', 'proxmox.yaml').replace('witness: { node: pve3', 'witness: { node: pve1');
  expect(diagnose({ 'proxmox.yaml': proxmox }, { example: 'k3s-ha' })).toMatchObject([{ rule: 'voters-on-one-host' }]);
});

test.each(readdirSync(exampleDir('.')))('%s gets the availability that it asks for', (example) => {
  const ours = availabilityRules.map(({ name }) => name);
  expect(diagnose({}, { example }).filter(({ rule }) => ours.includes(rule))).toEqual([]);
});

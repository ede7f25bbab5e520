import { diagnose, PUBLIC_KEY, testRule } from '../../support/sites';

/** A site of one pool. Each part is YAML to put in its place, on one line. */
function site({
  network = 'cidr: 10.0.0.0/16',
  subnet = '10.0.1.0/24',
  type = 'cx23',
  location = 'nbg1',
  pool = 'image: debian-13',
  server = 'ip: 10.0.1.1',
  more = '',
  top = '',
}) {
  return {
    'hetzner.yaml': `
      network: { ${network} }
      pools:
        web:
          subnet: ${subnet}
          server_type: ${type}
          location: ${location}
          ${pool}
          servers:
            a: { ${server} }
            ${more}
      ${top}
    `,
  };
}

const times = (count: number, item: (number: number) => string) =>
  Array.from({ length: count }, (_, index) => item(index + 1)).join(', ');
const withPools = (pools: string) => ({ 'hetzner.yaml': `network: { cidr: 10.0.0.0/16 }\npools:\n  ${pools}\n` });
const PLAIN = 'server_type: cx23, location: nbg1, image: debian-13';
const balancer = (settings: string) => site({ top: `load_balancers: { lb: { location: nbg1, ${settings} } }` });
const rule = (settings: string) => site({ top: `firewall: { rules: { own: { ${settings} } } }` });

describe('addresses', () => {
  testRule('bad-network-range', 'none', site({ network: '«zone: eu-central|existing_id: 7»' }));
  testRule('bad-network-range', 'partly public', site({ network: 'cidr: 10.0.0.0/«7|8»' }));
  testRule('invalid-value', 'a network below /24', site({ network: 'cidr: 10.0.1.0/«25|24»', server: 'ip: 10.0.1.2' }));
  testRule('invalid-value', 'a subnet by a host address', site({ subnet: '10.0.1.«1|0»/24' }));
  testRule('invalid-value', 'a subnet below /30', site({ subnet: '10.0.1.0/«31|30»' }));
  testRule('subnet-outside-network', 'elsewhere', site({ subnet: '10.«1|0».1.0/24', server: 'ip: 10.«1|0».1.1' }));
  testRule('subnet-outside-network', 'wider', site({ subnet: '10.0.0.0/«15|16»' }));
  testRule(
    'overlapping-subnets',
    'two pools',
    withPools('b: { subnet: 10.0.0.0/23 }\n  a: { subnet: 10.0.«1|2».0/24 }'),
  );
  testRule('overlapping-subnets', 'a load balancer', balancer('subnet: 10.0.«1|2».16/28, ip: 10.0.«1|2».17'));
  testRule('address-outside-subnet', 'a server', site({ server: 'ip: 10.0.«2|1».1' }));
  testRule('address-outside-subnet', 'a load balancer', balancer('ip: 10.0.«2|1».9'));
  testRule('reserved-address', 'the gateway', site({ subnet: '10.0.0.0/24', server: 'ip: 10.0.0.«1|2»' }));
  testRule('reserved-address', 'the first of a subnet', site({ server: 'ip: 10.0.1.«0|1»' }));
  testRule('reserved-address', 'the last of a subnet', site({ server: 'ip: 10.0.1.«255|254»' }));
  testRule(
    'reserved-address',
    'the public gateway',
    site({ network: 'cidr: 172.31.0.0/16', subnet: '172.31.1.0/24', server: 'ip: 172.31.1.«1|2»' }),
  );
  testRule('duplicate-address', 'two servers', site({ more: 'b: { ip: 10.0.1.«1|2» }' }));
  testRule('duplicate-address', 'a load balancer', balancer('ip: 10.0.1.«1|2»'));
});

describe('servers', () => {
  testRule('location-outside-zone', "a pool's, once", site({ location: '«ash|hel1»', more: 'b: { ip: 10.0.1.2 }' }));
  testRule('location-outside-zone', "a server's own", site({ server: 'ip: 10.0.1.1, location: «sin|fsn1»' }));
  testRule('unknown-location', 'misspelt', site({ location: '«nbg2|nbg1»' }));
  testRule('invalid-value', 'a data centre', site({ location: 'nbg1«-dc3|»' }));
  testRule('unknown-server-type', 'retired', site({ type: '«cx22|cx23»' }));
  testRule('unknown-server-type', 'retired outside America', site({ type: '«cpx31|cpx32»' }));
  testRule(
    'server-type-not-sold',
    'once for a pool',
    site({
      network: 'cidr: 10.0.0.0/16, zone: us-east',
      location: 'ash',
      type: '«cax11|cpx11»',
      more: 'b: { ip: 10.0.1.2 }',
    }),
  );
  testRule('server-without-image', 'not in a cluster', site({ pool: '', server: 'ip: 10.0.1.1«|, image: debian-13»' }));
  testRule(
    'conflicting-server-settings',
    'two images',
    site({ server: 'ip: 10.0.1.1, image_selector: os=mine«|, image: null»' }),
  );
  testRule(
    'conflicting-server-settings',
    'our label',
    site({ server: 'ip: 10.0.1.1, labels: { «architecture|arch»: a }' }),
  );
  testRule(
    'invalid-value',
    'a label of 64 characters',
    site({ server: `ip: 10.0.1.1, labels: { a: ${'b'.repeat(63)}«b|» }` }),
  );
  testRule('invalid-value', "Hetzner's labels", site({ server: 'ip: 10.0.1.1, labels: { «hetzner|our».cloud/a: b }' }));
  testRule('invalid-value', 'a small volume', site({ server: 'ip: 10.0.1.1, volumes: { v: { size_gb: «9|10» } }' }));
  testRule(
    'duplicate-volume-name',
    'hyphens that fall alike',
    site({
      server: 'ip: 10.0.1.1, volumes: { b-c: { size_gb: 10 } }',
      more: 'a-b: { ip: 10.0.1.2, volumes: { «c|d»: { size_gb: 10 } } }',
    }),
  );
  testRule('bad-pool-rename', 'a server without its pool', site({ server: 'ip: 10.0.1.1, renamed_from: «|web-»old' }));
  testRule(
    'bad-pool-rename',
    'from a pool that is still there',
    withPools('a: { subnet: 10.0.1.0/24 }\n  b: { subnet: 10.0.2.0/24, renamed_from: «a|c» }'),
  );

  test('a type or location that siteform does not know only warns', () => {
    expect(diagnose(site({ type: 'cx24', location: 'ber1' }))).toMatchObject([
      { severity: 'warning' },
      { severity: 'warning' },
    ]);
  });
});

describe('firewalls', () => {
  testRule('invalid-value', 'host bits', site({ top: 'firewall: { ssh_from: [203.0.113.«7|0»/24] }' }));
  testRule('invalid-value', 'ports the wrong way round', rule('port: «90-80|80-90», from: ["::/0"]'));
  testRule('bad-firewall-rule', 'no port', rule('«|port: 80, »from: [0.0.0.0/0]'));
  testRule('bad-firewall-rule', 'a port on icmp', rule('protocol: «icmp|udp», port: 53, to: [0.0.0.0/0]'));
  testRule('bad-firewall-rule', 'both ways', rule('port: 80, from: [0.0.0.0/0]«, to: [0.0.0.0/0]|»'));
  testRule('bad-firewall-rule', 'no way', rule('port: 80«|, to: [0.0.0.0/0]»'));
  testRule('bad-firewall-rule', 'an unknown pool', rule('port: 80, from: [0.0.0.0/0], pools: [«wbe|web»]'));

  const managed = (parts: Parameters<typeof site>[0]) => ({
    'site.yaml': `ssh_keys: [${PUBLIC_KEY}]\ntimezone: UTC`,
    ...site(parts),
  });
  const here = 'ip: 10.0.1.1 } # here {';
  testRule('ssh-closed', 'nobody let in', managed({ server: here, top: '«|firewall: { ssh_from: [203.0.113.7] }»' }));
  testRule(
    'ssh-closed',
    'unless by a jump host',
    managed({ server: 'ip: 10.0.1.1«|, ssh: { jump: gate.example.org }»' }),
  );
  testRule(
    'ssh-closed',
    'unless by a rule',
    managed({ server: here, top: 'firewall: { rules: { own: { port: 1-«21|22», from: [0.0.0.0/0] } } }' }),
  );
});

describe('load balancers', () => {
  testRule('unknown-target', 'a pattern', balancer('ip: 10.0.1.9, targets: [«app|web»-*]'));
  testRule(
    'bad-load-balancer-service',
    'a port twice',
    balancer('ip: 10.0.1.9, services: { a: { listen_port: 80 }, b: { listen_port: «80|81» } }'),
  );
  testRule(
    'bad-load-balancer-service',
    'https with no certificate',
    balancer('ip: 10.0.1.9, services: { a: { listen_port: 443, protocol: https«|, certificates: [5]» } }'),
  );
});

describe('limits', () => {
  const limit = (title: string, files: Record<string, string>) => testRule('hetzner-limit', title, files);
  const servers = (count: number) => times(count, (n) => `s${n}: { ip: 10.0.1.${n} }`);
  const onePool = (settings: string) => ({
    'hetzner.yaml': `network: { cidr: 10.0.0.0/16 }\npools: { web: { ${PLAIN}, subnet: 10.0.1.0/24, ${settings} } }`,
  });
  const ranges = times(100, (n) => `192.0.2.${n}`);

  limit('101 servers', onePool(`servers: { ${servers(100)}«, z: { ip: 10.0.1.200 }|» }`));
  limit(
    '11 in a placement group',
    onePool(`placement_group: g, servers: { ${servers(10)}«, z: { ip: 10.0.1.200 }|» }`),
  );
  limit('51 subnets', {
    'hetzner.yaml': `network: { cidr: 10.0.0.0/16 }\npools: { ${times(50, (n) => `p${n}: { subnet: 10.0.${n}.0/24 }`)}«, z: { subnet: 10.0.99.0/24 }|» }`,
  });
  limit(
    '51 placement groups',
    onePool(
      `servers: { ${times(50, (n) => `s${n}: { ip: 10.0.1.${n}, placement_group: g${n} }`)}, z: { ip: 10.0.1.99, placement_group: g«0|1» } }`,
    ),
  );
  limit(
    '17 volumes',
    site({ server: `ip: 10.0.1.1, volumes: { ${times(16, (n) => `v${n}: { size_gb: 10 }`)}«, z: { size_gb: 10 }|» }` }),
  );
  limit("a server's name", site({ more: `${'b'.repeat(55)}«b|»: { ip: 10.0.1.2 }`, top: 'name_prefix: dev' }));
  limit("a volume's name", site({ server: `ip: 10.0.1.1, volumes: { ${'v'.repeat(58)}«v|»: { size_gb: 10 } }` }));
  limit(
    'user data',
    site({ server: `ip: 10.0.1.1, cloud_config: { final_message: ${'a'.repeat(32_000)}«${'a'.repeat(769)}|» }` }),
  );
  limit(
    '51 rules',
    site({
      top: `firewall: { rules: { ${times(50, (n) => `r${n}: { port: ${n}, from: [0.0.0.0/0] }`)}«, z: { port: 99, from: [0.0.0.0/0] }|» } }`,
    }),
  );
  limit(
    '501 ranges',
    site({
      top: `firewall: { rules: { ${times(5, (n) => `r${n}: { port: ${n}, from: [${ranges}] }`)}«, z: { port: 99, from: [0.0.0.0/0] }|» } }`,
    }),
  );
  limit(
    '6 services',
    balancer(`ip: 10.0.1.9, type: «lb11|lb21», services: { ${times(6, (n) => `s${n}: { listen_port: ${n} }`)} }`),
  );
  testRule('invalid-value', '101 ranges in a rule', rule(`port: 80, from: [${ranges}«, 192.0.2.200|»]`));
});

import { renderDiagnostics } from '../../../config/diagnostics/render';
import { diagnose, siteOf, testRule } from '../../support/sites';
import { k3sSite, SERVERS, VMS } from './support';

const FLUX = 'flux: { version: v2.9.4, url: https://git.example.org/infra.git }';
const HOST_KEY = 'git.example.org ssh-ed25519 AAAAC3NzaC1lZDI1NTE5';

testRule('even-voters', 'two servers', k3sSite('servers: { machines: [«a, b|a»] }'));
testRule(
  'even-voters',
  'a witness counts',
  k3sSite('servers: { machines: [«a|a, b»] }', 'witnesses: { machines: [c] }'),
);
testRule('unknown-machine', 'is not also a wrong count', k3sSite('servers: { machines: [a, b, «cc|c»] }'));
testRule('voters-on-one-host', 'two of three', k3sSite('servers: { machines: [a, b, «gpu-1|c»] }'));
test('a site of one host has nowhere else for its voters', () => {
  expect(diagnose({ ...k3sSite(SERVERS), 'proxmox.yaml': VMS.replace(/node: pve\d/g, 'node: pve1') })).toEqual([]);
});
testRule('node-listed-twice', 'in two roles', k3sSite(SERVERS, 'agents: { all: { machines: [«c|gpu-*»] } }'));

testRule(
  'cluster-range-overlap',
  'pods and services',
  k3sSite(SERVERS, 'service_cidr: «10.42.128.0/17|10.41.128.0/17»'),
);
testRule('cluster-range-overlap', "the guests' subnet", k3sSite(SERVERS, 'pod_cidr: «10.0.0.0/23|10.0.1.0/24»'));
testRule('cluster-range-overlap', 'a guest in the range', k3sSite(SERVERS, 'pod_cidr: «10.0.0.0/25|10.0.1.0/24»'));
testRule('cluster-range-in-lan', 'once for both default ranges', {
  ...k3sSite(SERVERS),
  'k3s.yaml': k3sSite(SERVERS)['k3s.yaml'].replace('home:', 'home: # here'),
  'proxmox.yaml': VMS.replaceAll('/24', '/«8|16»'),
});
testRule(
  'cluster-range-overlap',
  "a node's address",
  k3sSite(SERVERS, 'service_cidr: «192.168.0.0/16|192.169.0.0/16»'),
);

describe('settings that are passed on', () => {
  const agents = (config: string) => k3sSite(SERVERS, `agents: { all: { machines: [gpu-*], config: { ${config} } } }`);
  const unknown = (title: string, line: string) => testRule('k3s-unknown-setting', title, k3sSite(SERVERS, line));
  unknown('a plural', 'config: { kubelet-arg«s|»: [max-pods=50] }');
  testRule('invalid-value', 'is not also an unknown name', k3sSite(SERVERS, 'config: { kubelet«_|-»arg: [v=2] }'));
  unknown('a secret one', 'secret_config: { vpn«|-»auth: { secret: git } }');
  unknown('a component that has a switch of its own', 'disable: [«kube-proxy|my-manifest»]');
  testRule('k3s-unknown-setting', "a server's, on an agent", agents('«kube-apiserver-arg|kubelet-arg»: [v=2]'));
  testRule(
    'k3s-without-network',
    'a retired backend',
    k3sSite(SERVERS, 'config: { flannel-backend: wireguard«|-native» }'),
  );
  const withoutFlannel = k3sSite(SERVERS, 'config: { flannel-backend: none } # here');
  testRule('k3s-without-network', 'unless no step waits', {
    ...withoutFlannel,
    'site.yaml': `${withoutFlannel['site.yaml']}steps: «true|false»`,
  });
});

testRule('vip-outside-subnet', 'the next subnet', k3sSite(SERVERS, 'endpoint: { vip: «10.0.1.5|10.0.0.5» }'));
testRule('vip-outside-subnet', 'the broadcast address', k3sSite(SERVERS, 'endpoint: { vip: 10.0.0.«255|254» }'));
testRule('vip-taken', 'by a guest', k3sSite(SERVERS, 'endpoint: { vip: 10.0.0.«21|20» }'));
testRule('vip-taken', 'by the gateway', k3sSite(SERVERS, 'endpoint: { vip: 10.0.0.«1|2» }'));

const second = (...lines: string[]) => {
  const files = k3sSite(SERVERS, 'endpoint: { vip: 10.0.0.5 }');
  const cluster = ['version: v1.36.3+k3s1', 'token: { secret: token }', ...lines].map((line) => `    ${line}\n`);
  return { ...files, 'k3s.yaml': `${files['k3s.yaml']}  other:\n${cluster.join('')}` };
};
testRule(
  'vip-taken',
  'by another cluster',
  second('servers: { machines: [gpu-1] }', 'endpoint: { vip: 10.0.0.«5|6» }'),
);
testRule('node-listed-twice', 'in two clusters', second('servers: { machines: [«a|gpu-1»] }'));

const onHetzner = (line: string) => ({
  ...k3sSite('servers: { machines: [k3s-one] }', line),
  'hetzner.yaml': `
    network: { zone: eu-central, cidr: 10.0.0.0/8 }
    firewall: { ssh_from: [203.0.113.0/24] }
    pools:
      k3s: { subnet: 10.1.0.0/24, server_type: cx23, location: nbg1, image: debian-13, servers: { one: { ip: 10.1.0.2 } } }
  `,
});
testRule('vip-outside-subnet', 'on Hetzner', onHetzner('endpoint: { «vip|host»: 10.1.0.5 }'));
testRule('cluster-range-overlap', "a pool's subnet, but not the network", onHetzner('pod_cidr: 10.«1|2».0.0/16'));

const times = (...lines: string[]) =>
  k3sSite(SERVERS, 'agents: { gpu: { machines: [gpu-*] } }', 'reboot_times:', ...lines.map((line) => `  ${line}`));
testRule('reboot-times-too-close', 'two voters', times('a: "02:00"', 'b: "02:«29|30»"'));
testRule('reboot-times-too-close', 'across midnight', times('a: 23:50', 'b: «0:10|0:20»'));
testRule('reboot-times-too-close', 'agents and a voter', times('a: "02:00"', 'gpu-*: "«02|03»:00"'));
testRule('reboot-times-too-close', 'one pattern for all', times('"«*|gpu-*»": "02:00"'));
test('the most exact entry sets a reboot time, whatever their order', () => {
  const lines = ['"*": "01:00"', 'gpu-*: "05:00"', 'a: "02:00"', 'b: "03:00"'];
  for (const order of [lines, lines.toReversed()]) {
    const { rebootTimes } = siteOf(times(...order)).k3s!.clusters[0]!;
    expect(Object.fromEntries(rebootTimes.map(({ node, time }) => [node.name, time]))).toMatchObject({
      a: '02:00',
      b: '03:00',
      c: '01:00',
      'gpu-1': '05:00',
    });
  }
});
testRule('unknown-reboot-node', 'a misspelt name', times('«gpu1|gpu-1»: "02:00"'));

testRule('flux-version', 'too new for k3s', {
  ...k3sSite(SERVERS, `${FLUX} # here`),
  'k3s.yaml': k3sSite(SERVERS, `${FLUX} # here`)['k3s.yaml'].replace('v1.36.3', 'v1.«32|33».3'),
});

describe.each(['flux: { version: v2.9.4,', 'ansible_pull: {'])('%s', (opening) => {
  const git = (keys: string) => k3sSite(SERVERS, `${opening} ${keys} }`);
  const ssh = 'url: ssh://git@git.example.org/infra.git';
  const key = 'ssh_key: { secret: git }';
  testRule(
    'git-credentials',
    'a key for HTTPS',
    git('url: https://git.example.org/infra.git, «ssh_key|token»: { secret: git }'),
  );
  testRule('git-credentials', 'SSH without host keys', git(`${ssh}, ${key}«|, known_hosts: ${HOST_KEY}»`));
  testRule('git-credentials', 'SSH without a key', git(`${ssh}, known_hosts: ${HOST_KEY}«|, ${key}»`));

  test.each(['https://me:hunter2@git.example.org/infra.git', 'hunter2@git.example.org:infra.git'])(
    '%s is refused, and not shown',
    (url) => {
      const found = diagnose(git(`url: "${url}"`));
      expect(found).toMatchObject([{ severity: 'error', line: 6 }]);
      expect(renderDiagnostics(found, 'text')).not.toContain('hunter2');
    },
  );
});

testRule('k3s-own-setting', 'a range', k3sSite(SERVERS, 'config: { «cluster-cidr|cluster-dns»: 10.43.0.10 }'));
testRule(
  'k3s-own-setting',
  "in a group's config",
  k3sSite('servers: { machines: [a], config: { «cluster-init|debug»: true } }'),
);
testRule(
  'k3s-setting-must-match',
  'for servers alone',
  k3sSite('servers: { machines: [a], config: { «secrets-encryption|debug»: true } }'),
);

test('a token typed into `config` is not shown', () => {
  const found = diagnose(k3sSite(SERVERS, 'config: { token: hunter2 }'));
  expect(found).toMatchObject([{ rule: 'k3s-own-setting' }]);
  expect(renderDiagnostics(found, 'text')).not.toContain('hunter2');
});

const withGuest = (yaml: string, ...lines: string[]) => ({ ...k3sSite(...lines), 'proxmox.yaml': VMS + yaml });
testRule(
  'k3s-unfit-machine',
  'a container',
  withGuest(
    'containers:\n  box: { node: pve1, vmid: 300, storage: local-lvm, ip: dhcp }\n',
    SERVERS,
    'agents: { all: { machines: [«box|gpu-1»] } }',
  ),
);
testRule(
  'k3s-unfit-machine',
  'one that Ansible is to leave alone',
  withGuest(
    '  d: { node: pve1, vmid: 300, ip: dhcp, managed: «false|true» }\n',
    SERVERS,
    'agents: { all: { machines: [d] } } # here',
  ),
);
testRule(
  'k3s-voter-without-address',
  'a server on DHCP',
  withGuest('  d: { node: pve1, vmid: 300, ip: «dhcp|10.0.0.30/24» }\n', 'servers: { machines: [d] } # here'),
);

import { diagnose, PUBLIC_KEY, testRule } from '../../support/sites';

const DEBIAN = 'debian-13-generic-amd64.qcow2';

/** Two managed VMs that share a snippet. */
const withSnippet = (text: string, { key = 'vendor_data', image = DEBIAN, more = '' } = {}) => ({
  'snippet.yaml': text,
  'site.yaml': `ssh_keys: [${PUBLIC_KEY}]`,
  'proxmox.yaml': `
    cluster: { gateway: 10.0.0.1, storage_iso: local, storage_snippets: local }
    nodes: { pve: { address: 10.0.0.2 } }
    images: { os: { url: "https://example.org/${image}" } }
    defaults: { vms: { node: pve, storage: fast, image: os, cloud_init: { vendor_data: snippet.yaml } } }
    vms:
      one: { vmid: 100, ip: 10.0.0.5/24, os: { packages: [htop] }, cloud_init: { ${key}: snippet.yaml } } ${more}
      two: { vmid: 101 }`,
});
const config = (text: string) => withSnippet(`#cloud-config\n${text}\n`);
const userData = (text: string) => withSnippet(text, { key: 'user_data', more: '# here' });

const onHetzner = (settings: string) => ({
  'site.yaml': `ssh_keys: [${PUBLIC_KEY}]`,
  'hetzner.yaml': `
    network: { cidr: 10.0.0.0/16 }
    firewall: { ssh_from: [203.0.113.0/24] }
    pools:
      web:
        <<: { server_type: cx23, location: nbg1, image: debian-13, subnet: 10.0.1.0/24, os: { packages: [htop] } }
        cloud_config: { ${settings} }
        servers: { a: { ip: 10.0.1.1 }, b: { ip: 10.0.1.2 } }`,
});

describe('the first line', () => {
  testRule('bad-cloud-init', 'a space in the marker', withSnippet('#« |»cloud-config\npackages: [htop]\n'));
  testRule('bad-cloud-init', 'a document start before it', withSnippet('«---\n|»#cloud-config\npackages: [htop]\n'));
  testRule('bad-cloud-init', 'a script without one', withSnippet('«|#!/bin/sh\n»echo hello\n'));
  testRule('doubtful-cloud-init', 'on an unknown image', withSnippet('«|#cloud-config\n»a: b\n', { image: 'os.img' }));

  test.each([
    '\n#Cloud-Config\n',
    '#include\nhttps://example.org/a',
    '#cloud-config-archive\n- content: a',
    '## template: jinja\n#cloud-config\nhostname: {{ v1.local_hostname }}',
    'Content-Type: multipart/mixed; boundary="a"\nMIME-Version: 1.0\n',
  ])('%j is for cloud-init', (text) => expect(diagnose(withSnippet(text))).toEqual([]));

  test.each([
    '{ "passwd": {}, "ignition": { "version": "3.4.0" } }',
    'version: v1alpha1\nmachine: {}',
    '#kairos-config',
  ])('%j may be for the reader of an unknown image', (text) =>
    expect(diagnose(withSnippet(text, { image: 'os.img' }))).toEqual([]),
  );
});

describe('settings', () => {
  testRule('bad-cloud-init', 'a command with a colon', config('bootcmd:\n  - «echo a: b|"echo a: b"»'));
  testRule('bad-cloud-init', 'a command that is a boolean', config('runcmd: [«true|"true"», [sleep, 5]]'));
  testRule('bad-cloud-init', 'one command, and no list', config('runcmd: «reboot|[reboot]»'));
  testRule('bad-cloud-init', 'a list of settings', config('«- |»timezone: UTC'));
  testRule('bad-cloud-init', 'no space after the colon', config('timezone:«| »UTC'));
  testRule('bad-cloud-init', 'once for a Hetzner pool', onHetzner('runcmd: [«echo a: b|echo a»]'));
  testRule('doubtful-cloud-init', 'a misspelt key', config('«runcmds|runcmd»: [reboot]'));
  testRule('doubtful-cloud-init', 'the same on Hetzner', onHetzner('package_upgrade«s|»: true'));
  testRule('doubtful-cloud-init', 'a file without a path', config('write_files: [{ «name|path»: /a, content: b }]'));
  testRule('doubtful-cloud-init', 'broken YAML', config('final_message: «a: b|a»'));

  test.each([
    'x-shared: &shared [htop]\npackages: *shared',
    'write_files: [{ path: /a, content: !!binary YQ== }]',
    'system_info: { default_user: { name: ops } }\nmerge_how: list(append)\ndatasource_list: [NoCloud]',
    'runcmd:',
  ])('%j passes', (text) => expect(diagnose(config(text))).toEqual([]));
});

describe('the login', () => {
  const users = (name: string, keys: string) => `#cloud-config\nusers: [{ name: ${name}, ${keys} }]\n`;
  const KEYS = `ssh_authorized_keys: [${PUBLIC_KEY}]`;
  testRule('user-data-drops-login', 'another user', userData(users('«debian|ops»', KEYS)));
  testRule('user-data-drops-login', 'no keys', userData(users('ops', `«|${KEYS}»`)));
  testRule('user-data-drops-login', 'users that replace ours on Hetzner', onHetzner('users: «default|[default]»'));
  testRule('user-data-drops-login', 'a script', userData('#!/bin/sh\ncurl -o «a|~ops/.ssh/authorized_keys» "$URL"\n'));
});

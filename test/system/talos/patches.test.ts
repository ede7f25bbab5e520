import execa from 'execa';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadSite } from '../../../config/load';
import { exampleText, writeSite } from '../../support/sites';
import { toolEnvironment, toolPath } from '../../support/tools';

const VOLUME =
  '{ apiVersion: v1alpha1, kind: UserVolumeConfig, name: a, provisioning: { diskSelector: { match: "true" }, minSize: 1GB } }';
const SYSCTL = '[{ op: add, path: /machine/sysctls, value: { a: b } }]';

/** Each is the patches of all nodes, in order. */
const SOUND = [
  ['machine: { kubelet: { extraConfig: { anyKey: { at: all } } } }'],
  ['machine: { registries: { mirrors: { docker.io: { endpoints: ["https://example.org"] } } } }'],
  ['machine: { features: { hostDNS: { $patch: delete } } }'],
  ['cluster: { apiServer: { certSANs: [a] } }'],
  ['[{ op: add, path: /cluster/apiServer, value: { certSANs: [a] } }]'],
  [SYSCTL, VOLUME],
];
const UNSOUND = [
  ['machines: {}'],
  ['machine: { extraMounts: [] }'],
  ['machine: { registries: { mirrors: { docker.io: { endpoint: "https://example.org" } } } }'],
  ['machine: { features: { hostDNS: { $$patch: delete } } }'],
  ['[{ op: add, path: /machine/sysctl, value: { a: b } }]'],
  ['[{ op: remove, path: /cluster/apiServer/admissionControl }]'],
  ['[{ op: add, path: /cluster/proxy/disabled, value: true }]'],
  ['[{ machine: {} }]'],
  [VOLUME.replace('apiVersion: v1alpha1,', '')],
  [VOLUME.replace('UserVolumeConfig', 'UserVolume')],
  [VOLUME, SYSCTL],
];

async function verdicts(patches: string[]) {
  const names = patches.map((_, index) => `patches/${index}.yaml`);
  const talos = exampleText('proxmox-talos', 'talos.yaml')
    .replace('v1.10.6', 'v1.12.6')
    .replace(/ {4}cilium:[^]*/, `    patches: [${names.join()}]\n`);
  const files = Object.fromEntries(names.map((name, index) => [name, patches[index]!]));
  const dir = writeSite({ ...files, 'talos.yaml': talos }, { example: 'proxmox-talos' });
  const check = loadSite(dir).site !== undefined;

  const talosctl = (...args: string[]) =>
    execa(toolPath('talosctl'), args, { cwd: dir, env: toolEnvironment, extendEnv: false, reject: false });
  const generate = 'gen config a https://10.0.0.1:6443 --talos-version v1.10 --with-docs=false --with-examples=false';
  await talosctl(...generate.split(' '));
  expect(readFileSync(join(dir, 'worker.yaml'), 'utf8')).toContain('type: worker');
  const patched = await talosctl('machineconfig', 'patch', 'worker.yaml', ...names.map((name) => `--patch=@${name}`));
  writeFileSync(join(dir, 'patched.yaml'), patched.stdout);
  const validated = await talosctl('validate', '--config', 'patched.yaml', '--mode', 'cloud');
  return { check, talosctl: !patched.failed && !validated.failed };
}

test.each(SOUND.map((patches) => [patches]))('check and talosctl both take %j', async (patches) => {
  expect(await verdicts(patches)).toEqual({ check: true, talosctl: true });
});

test.each(UNSOUND.map((patches) => [patches]))('check and talosctl both refuse %j', async (patches) => {
  expect(await verdicts(patches)).toEqual({ check: false, talosctl: false });
});

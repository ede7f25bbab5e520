// The yardstick for `synth`: a plain CDKTF script that makes a generated site's guests from the same bindings.
// It has no YAML, no checks and none of the guards. Usage: node plain.mjs COUNT OUTDIR
import { createRequire } from 'node:module';
import { addressOf, NODES } from './sites.mjs';

const require = createRequire(import.meta.url);
const { App, TerraformOutput, TerraformStack } = require('cdktf');
const binding = (/** @type {string} */ name) => require(`../../dist/providers/generated/proxmox/${name}`);
const { ProxmoxProvider } = binding('provider');
const { VirtualEnvironmentVm } = binding('virtual-environment-vm');
const { VirtualEnvironmentContainer } = binding('virtual-environment-container');

const app = new App({ outdir: process.argv[3] });
const stack = new TerraformStack(app, 'plain');
new ProxmoxProvider(stack, 'proxmox');

/** @type {Record<string, string>} */
const addresses = {};
let previous;
for (let n = 0; n < Number(process.argv[2]); n++) {
  const name = `guest-${n}`;
  const memory = { dedicated: 1024 + (n % 7) * 512 };
  const ipConfig = [{ ipv4: { address: addressOf(n), gateway: '10.0.0.1' } }];
  /** @type {object} */
  const shared = {
    nodeName: `pve${n % NODES}`,
    vmId: 1000 + n,
    description: name,
    tags: ['plain'],
    started: true,
    dependsOn: previous && [previous],
  };
  addresses[name] = addressOf(n);
  previous =
    n % 2 === 0
      ? new VirtualEnvironmentVm(stack, name, {
          ...shared,
          name,
          memory,
          clone: { vmId: 100 + (n % NODES), full: true, datastoreId: 'fast' },
          agent: { enabled: true, waitForIp: { disabled: true } },
          operatingSystem: { type: 'l26' },
          cpu: { type: 'host', cores: 4, sockets: 1 },
          scsiHardware: 'virtio-scsi-single',
          disk: [{ interface: 'scsi0', datastoreId: 'fast', size: 32, discard: 'on', ssd: true, iothread: true }],
          bootOrder: ['scsi0'],
          networkDevice: [{ bridge: 'vmbr0', model: 'virtio' }],
          serialDevice: [{ device: 'socket' }],
          initialization: { datastoreId: 'fast', interface: 'ide2', userAccount: { username: 'ops' }, ipConfig },
          lifecycle: { ignoreChanges: ['clone'] },
        })
      : new VirtualEnvironmentContainer(stack, name, {
          ...shared,
          memory,
          unprivileged: true,
          features: { nesting: true },
          operatingSystem: { templateFileId: 'local:vztmpl/debian.tar.zst', type: 'debian' },
          cpu: { cores: 2 },
          disk: { datastoreId: 'fast', size: 8 },
          networkInterface: [{ name: 'eth0', bridge: 'vmbr0' }],
          initialization: { hostname: name, ipConfig },
          lifecycle: { ignoreChanges: ['node_name'] },
        });
}
new TerraformOutput(stack, 'addresses', { value: addresses });
app.synth();

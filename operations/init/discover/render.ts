import { stringify } from 'yaml';
import type { Gpu } from './gpus';
import type { Plug } from './network';
import type { Storages } from './storages';

const VM_NAME = 'first';
/** `generic`, since the kernel of `genericcloud` lacks the drivers for real hardware. */
const IMAGE_URL = 'https://cloud.debian.org/images/cloud/trixie/latest/debian-13-generic-amd64.qcow2';

export interface Host {
  readonly endpoint: string;
  readonly insecure: boolean;
  readonly version: number;
  readonly node: string;
  readonly cores: number;
  readonly memoryMb: number;
  readonly vmid: number;
  readonly storages: Storages;
  readonly plug: Plug;
  readonly gpus: readonly Gpu[];
}

/** As YAML 1.1, so that a PCI address has the quotes that other readers need. */
const yaml = (value: object): string => stringify(value, { lineWidth: 0, version: '1.1' });
const lines = (text: string, prefix: string): string => text.replace(/^(?=.)/gm, prefix);

export function renderSite(publicKey: string): string {
  return yaml({ format: 1, ssh_keys: [publicKey] });
}

export function renderProxmox(host: Host): string {
  const { endpoint, insecure, version, node, vmid, cores, memoryMb, storages, plug, gpus } = host;
  const { bridge, vlan, gateway, ip } = plug;
  const cluster = {
    endpoint,
    insecure: insecure || undefined,
    version,
    bridge,
    vlan,
    gateway,
    storage_iso: storages.images,
  };
  const vm = {
    node,
    vmid,
    image: 'debian-13',
    storage: storages.disks,
    cores,
    memory_mb: memoryMb,
    disk_gb: storages.diskGb,
    ip,
  };
  const card = gpus.find(({ obstacle }) => !obstacle);
  const offer = `    # The host loses a card while a VM has it, and with it any screen on that card.\n    # gpus: [${card?.name}]\n`;
  return [
    yaml({ cluster }),
    yaml({ images: { 'debian-13': { url: IMAGE_URL } } }),
    ...(gpus.length > 0 ? [renderGpus(gpus)] : []),
    yaml({ vms: { [VM_NAME]: vm } }) + (card ? offer : ''),
  ].join('\n');
}

function renderGpus(gpus: readonly Gpu[]): string {
  const entries = gpus.map(({ name, mapping, obstacle }) => {
    const entry = lines(yaml({ [name]: mapping }), '  ');
    return obstacle ? `  # Left out: ${obstacle}.\n${lines(entry, '#')}` : entry;
  });
  return `${gpus.every(({ obstacle }) => obstacle) ? '#' : ''}pci_mappings:\n${entries.join('')}`;
}

// The files of a VM's cloud-init drive, as qemu-server's Cloudinit.pm makes them.
import * as ipaddr from 'ipaddr.js';
import { createHash } from 'node:crypto';
import { stringify } from 'yaml';
import type { Cluster, Guest } from './cluster';
import { isOn, parseProperties, splitList } from './properties';

export const macOf = (nic: string) => /(\w\w:){5}\w\w/.exec(nic)![0].toLowerCase();

function userData({ name, searchdomain, ciuser, cipassword, sshkeys, ciupgrade = '1' }: Guest['config']) {
  return `#cloud-config\n${stringify({
    hostname: name,
    manage_etc_hosts: true,
    fqdn: searchdomain ? `${name}.${searchdomain}` : name,
    user: ciuser,
    password: cipassword,
    ssh_authorized_keys: sshkeys && decodeURIComponent(sshkeys).trim().split('\n'),
    chpasswd: { expire: false },
    users: ['default'],
    package_upgrade: isOn(ciupgrade) || undefined,
  })}`;
}

function networkData(config: Guest['config']) {
  const ids = Object.keys(config).flatMap((key) => /^ipconfig(\d+)$/.exec(key)?.[1] ?? []);
  const links = ids.map((id) => {
    const { ip = '', gw: gateway } = parseProperties(config[`ipconfig${id}`]);
    const [address, prefix] = ip.split('/');
    const netmask = prefix && ipaddr.IPv4.subnetMaskFromPrefixLength(Number(prefix)).toString();
    const subnet = ip === 'dhcp' ? { type: 'dhcp4' } : { type: 'static', address, netmask, gateway };
    return { type: 'physical', name: `eth${id}`, mac_address: macOf(config[`net${id}`]!), subnets: [subnet] };
  });
  const names = config.nameserver ? [{ type: 'nameserver', address: splitList(config.nameserver) }] : [];
  return stringify({ version: 1, config: [...links, ...names] }, { version: '1.1' });
}

export function cloudInitFiles(cluster: Cluster, { config, node }: Guest): Record<string, string> {
  const custom = (kind: string) => {
    const volid = parseProperties(config.cicustom)[kind];
    return volid && cluster.storages.volume(node, volid).text;
  };
  const [user, network] = [custom('user') ?? userData(config), custom('network') ?? networkData(config)];
  const id = createHash('sha1')
    .update(user + network)
    .digest('hex');
  return {
    'user-data': user,
    'network-config': network,
    'meta-data': custom('meta') ?? `instance-id: ${id}\n`,
    'vendor-data': custom('vendor') ?? '',
  };
}

// What cloud-init does on the NAT server, and on the servers behind it.
import type { CloudSettings } from './cloud-config';

export const NAT_POOL = 'nat';
export const NAT_IMAGE = 'debian-13';

const NAME_SERVERS = ['185.12.64.1', '185.12.64.2'];

/** Packets are told by their addresses, since the names of the links differ between server types. */
export function routerSettings(cidr: string): CloudSettings {
  const rules = `flush ruleset
table ip siteform {
  chain forward {
    type filter hook forward priority filter; policy drop;
    ct state established,related accept
    ip saddr ${cidr} ip daddr != ${cidr} ip daddr != 169.254.0.0/16 accept
  }
  chain postrouting {
    type nat hook postrouting priority srcnat;
    ip saddr ${cidr} ip daddr != ${cidr} masquerade
  }
}
`;
  return {
    packages: ['nftables'],
    write_files: [
      { path: '/etc/sysctl.d/90-siteform-nat.conf', content: 'net.ipv4.ip_forward = 1\n' },
      // After the package, whose own file dpkg would otherwise ask about.
      { path: '/etc/nftables.conf', content: rules, defer: true },
    ],
    runcmd: [
      ['systemctl', 'enable', 'nftables'],
      ['nft', '--file', '/etc/nftables.conf'],
      ['sysctl', '--load=/etc/sysctl.d/90-siteform-nat.conf'],
    ],
  };
}

/** `bootcmd` runs at each boot. The route goes with its link, so a loop puts it back. */
export function clientSettings(gateway: string): CloudSettings {
  const route = `ip route replace default via ${gateway}`;
  const resolvers = NAME_SERVERS.map((address) => `nameserver ${address}\\n`).join('');
  const resolve = `grep -q ^nameserver /etc/resolv.conf && ! test -L /etc/resolv.conf || { rm -f /etc/resolv.conf; printf "${resolvers}" >/etc/resolv.conf; }`;
  const keep = `while :; do ${route} 2>/dev/null; ${resolve}; sleep 5; done`;
  // The NAT server may be as new as this one. `bootcmd` cannot wait for it, as the private link may come up only later.
  const wait = "timeout 300 sh -c 'until getent ahostsv4 deb.debian.org >/dev/null; do sleep 2; done' || true";
  const hook = `APT::Update::Pre-Invoke { "test -e /var/lib/cloud/instance/boot-finished || ${wait}"; };\n`;
  return {
    bootcmd: [
      ['systemd-run', '--no-block', '--unit=siteform-route', '--property=DefaultDependencies=no', 'sh', '-c', keep],
    ],
    write_files: [{ path: '/etc/apt/apt.conf.d/00siteform-nat', content: hook }],
    runcmd: [wait],
  };
}

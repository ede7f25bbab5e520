// How a server of the autoscaler, which no step ever reaches, becomes a k3s agent at its first boot.
import { stringify } from 'yaml';
import { withSettings } from '../config/hetzner/cloud-config';
import type { K3sCluster } from '../config/k3s/model';
import { API_PORT } from '../config/kubernetes/clusters';
import { parseTaint } from '../config/kubernetes/schema';
import type { Recipe } from './charts/autoscaler';
import { asJson, fromSecret, ONE_WORD } from './charts/release';

const RELEASES = 'https://github.com/k3s-io/k3s/releases/download';
const JOIN = '/usr/local/sbin/siteform-join';

const UNIT = `[Unit]
Description=k3s agent
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart=/usr/local/bin/k3s agent
KillMode=process
Delegate=yes
LimitNOFILE=1048576
LimitNPROC=infinity
TasksMax=infinity
TimeoutStartSec=0
Restart=always
RestartSec=5s

[Install]
WantedBy=multi-user.target
`;

/** Its arguments are the subnet, the folder of the release, and the names of the binary and of its checksums there. */
const SCRIPT = `#!/bin/sh
set -eu
until link=$(ip -o -4 address show to "$1") && [ -n "$link" ]; do sleep 1; done
echo "$link" | awk -F '[ /]+' 'NR == 1 { print "flannel-iface: " $2; print "node-ip: " $4 }' >>/etc/rancher/k3s/config.yaml
cd "$(mktemp -d)"
curl --fail --silent --show-error --location --retry 10 --retry-all-errors --remote-name-all "$2/$3" "$2/$4"
grep " $3\\$" "$4" | sha256sum --check
install "$3" /usr/local/bin/k3s
systemctl restart systemd-modules-load
systemctl enable --now k3s
`;

export function k3sRecipes(cluster: K3sCluster): Recipe[] {
  const { mirror = RELEASES, version, agentToken, token, packages, kernelModules } = cluster;
  return cluster.pools.map((pool) => {
    const { node, template } = pool;
    const config = {
      ...node.config,
      server: `https://${cluster.joinAddress}:${API_PORT}`,
      'token-file': '/etc/rancher/k3s/token',
      'node-label': Object.entries(node.labels).map((label) => label.join('=')),
      'node-taint': node.taints,
    };
    const files =
      template.architecture === 'arm' ? ['k3s-arm64', 'sha256sum-arm64.txt'] : ['k3s', 'sha256sum-amd64.txt'];
    const settings = withSettings(template.cloudSettings ?? {}, {
      packages: ['curl', ...packages],
      write_files: [
        {
          path: config['token-file'],
          permissions: '0600',
          content: fromSecret({ secret: agentToken ?? token }, ONE_WORD),
        },
        {
          path: '/etc/rancher/k3s/config.yaml',
          permissions: '0600',
          content: stringify(config, { schema: 'yaml-1.1', sortMapEntries: true }),
        },
        { path: '/etc/modules-load.d/k3s.conf', content: `${kernelModules.join('\n')}\n` },
        { path: '/etc/systemd/system/k3s.service', content: UNIT },
        { path: JOIN, permissions: '0755', content: SCRIPT },
      ],
      runcmd: [[JOIN, template.subnet, `${mirror}/${encodeURIComponent(version)}`, ...files]],
    });
    return {
      ...pool,
      image: template.imageSelector ?? template.image ?? '',
      userData: asJson(settings, '#cloud-config\n'),
      labels: node.labels,
      taints: node.taints.map(parseTaint),
    };
  });
}

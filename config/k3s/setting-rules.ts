import type { Rule } from '../diagnostics/rule';
import type { Place } from '../yaml/tree';
import type { K3sCluster } from './model';

/** The k3s settings that siteform writes, each with the key of the site that stands for it, if one does. */
const OWN_SETTINGS = new Map(
  Object.entries({
    token: 'token',
    'token-file': 'token',
    'agent-token': 'agent_token',
    'agent-token-file': 'agent_token',
    'cluster-cidr': 'pod_cidr',
    'service-cidr': 'service_cidr',
    disable: 'disable',
    'tls-san': 'tls_sans',
    'node-label': 'labels',
    'node-taint': 'taints',
    'disable-apiserver': 'witnesses',
    'disable-controller-manager': 'witnesses',
    'etcd-s3-access-key': 'snapshots.s3',
    'etcd-s3-secret-key': 'snapshots.s3',
    ...Object.fromEntries(
      `server cluster-init cluster-reset cluster-reset-restore-path datastore-endpoint disable-etcd disable-agent
       node-name with-node-id data-dir https-listen-port write-kubeconfig`
        .split(/\s+/)
        .map((key) => [key, undefined]),
    ),
  }),
);

/** k3s refuses a server whose value for one of these differs from the cluster's. */
const CRITICAL_SETTINGS = new Set(
  `cluster-dns cluster-domain flannel-backend flannel-ipv6-masq flannel-external-ip egress-selector-mode
   secrets-encryption secrets-encryption-provider embedded-registry disable-cloud-controller disable-helm-controller
   disable-network-policy`.split(/\s+/),
);

function settingsIn(owner: Place, key: string): [string, Place][] {
  const at = owner.get(key);
  const names = owner.has(key) && at.node.kind === 'map' ? [...at.node.entries.keys()] : [];
  return names.map((name) => [name, at.get(name)]);
}

function groupSettings({ members }: K3sCluster): [string, Place][] {
  return [...new Set(members.map(({ group }) => group))].flatMap((group) => settingsIn(group, 'config'));
}

const ownSetting: Rule<K3sCluster> = {
  name: 'k3s-own-setting',
  severity: 'error',
  why: 'siteform writes these settings itself, and joins, upgrades and rotations depend on their values.',
  *check(cluster) {
    const shared = ['config', 'secret_config'].flatMap((key) => settingsIn(cluster.at, key));
    for (const [name, at] of [...shared, ...groupSettings(cluster)].filter(([name]) => OWN_SETTINGS.has(name))) {
      if (/token$|-key$|^datastore/.test(name)) at.source.hide(at.start, at.end);
      const key = OWN_SETTINGS.get(name);
      yield { at: at.key, message: `siteform sets \`${name}\` itself`, help: key ? `use \`${key}\`` : 'remove it' };
    }
  },
};

const splitSetting: Rule<K3sCluster> = {
  name: 'k3s-setting-must-match',
  severity: 'error',
  why: 'k3s refuses a server or witness whose value for one of these settings differs from the others, and agents do not take them.',
  *check(cluster) {
    for (const [name, at] of groupSettings(cluster).filter(([name]) => CRITICAL_SETTINGS.has(name))) {
      const message = `\`${name}\` must be the same on every server and witness`;
      yield { at: at.key, message, help: "move it to the cluster's `config`" };
    }
  },
};

export const settingRules: readonly Rule<K3sCluster>[] = [ownSetting, splitSetting];

import { didYouMean, oneOf } from '../../lib/wording';
import type { Rule } from '../diagnostics/rule';
import type { Place } from '../yaml/tree';
import type { K3sCluster } from './model';
import { AGENT_SETTINGS, COMPONENTS, FLANNEL_BACKENDS, SERVER_SETTINGS } from './names';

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
  return owner.has(key) ? owner.get(key).entries : [];
}

function sharedSettings({ at }: K3sCluster): [string, Place][] {
  return ['config', 'secret_config'].flatMap((key) => settingsIn(at, key));
}

function groupSettings({ members }: Pick<K3sCluster, 'members'>): [string, Place][] {
  return [...new Set(members.map(({ group }) => group))].flatMap((group) => settingsIn(group, 'config'));
}

const ownSetting: Rule<K3sCluster> = {
  name: 'k3s-own-setting',
  severity: 'error',
  why: 'siteform writes these settings itself, and joins, upgrades and rotations depend on their values.',
  *check(cluster) {
    for (const [name, at] of [...sharedSettings(cluster), ...groupSettings(cluster)]) {
      if (!OWN_SETTINGS.has(name)) continue;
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

const unknownSetting: Rule<K3sCluster> = {
  name: 'k3s-unknown-setting',
  severity: 'warning',
  why: "k3s skips a setting or component that it does not know, with at most a line in its log. This one is misspelt, or newer than siteform's list.",
  *check(cluster) {
    const known = [...AGENT_SETTINGS, ...SERVER_SETTINGS, ...OWN_SETTINGS.keys()];
    for (const [name, at] of [...sharedSettings(cluster), ...groupSettings(cluster)]) {
      if (known.includes(name)) continue;
      const help = didYouMean(name, known) ?? 'look it up in `k3s server --help`';
      yield { at: at.key, message: `siteform knows no k3s setting \`${name}\``, help, missing: name };
    }
    for (const [name, at] of groupSettings({ members: cluster.members.filter(({ role }) => role === 'agent') })) {
      if (!SERVER_SETTINGS.includes(name) || OWN_SETTINGS.has(name) || CRITICAL_SETTINGS.has(name)) continue;
      yield { at: at.key, message: `an agent skips \`${name}\``, help: "move it to the cluster's `config`" };
    }
    // Any other name may be that of a manifest of the operator's own.
    for (const at of cluster.at.get('disable').items) {
      const name = at.textAt() ?? '';
      const isSwitch = SERVER_SETTINGS.includes(`disable-${name}`);
      const help = isSwitch ? `set \`disable-${name}: true\` under \`config\`` : didYouMean(name, COMPONENTS);
      if (help && !COMPONENTS.includes(name)) yield { at, message: `k3s bundles no \`${name}\``, help };
    }
  },
};

const noNetwork: Rule<K3sCluster> = {
  name: 'k3s-without-network',
  severity: 'error',
  why: 'The deploy waits for each node to be Ready, which takes a pod network, and siteform installs none for k3s but its own Flannel. Flux comes too late to bring one.',
  *check({ at }, { settings }) {
    const backend = at.textAt('config', 'flannel-backend');
    if (!backend || !settings.steps || !/^(none|ipsec|wireguard)$/.test(backend)) return;
    yield {
      at: at.get('config', 'flannel-backend'),
      message:
        backend === 'none' ? 'without Flannel, no node becomes Ready' : `k3s no longer has the backend \`${backend}\``,
      help: `use ${oneOf(FLANNEL_BACKENDS)}`,
    };
  },
};

export const settingRules: readonly Rule<K3sCluster>[] = [ownSetting, splitSetting, unknownSetting, noNetwork];

import { minorOf } from '../../lib/versions';
import type { Rule } from '../diagnostics/rule';
import type { KubernetesCluster } from '../kubernetes/clusters';
import { checkGitCredentials, GIT_CREDENTIALS } from './git';

/** The oldest Kubernetes minor that `flux check` accepts, for Flux 2.0, 2.1 and so on. */
const OLDEST_KUBERNETES = [24, 25, 26, 28, 28, 30, 31, 32, 33, 33];

const fluxVersion: Rule<KubernetesCluster> = {
  name: 'flux-version',
  severity: 'error',
  why: 'Each Flux release needs a recent Kubernetes. On an older one, its definitions are refused or its controllers fail.',
  *check({ flux, kubernetesVersion }) {
    if (!flux) return;
    const needed = OLDEST_KUBERNETES[minorOf(flux.version)] ?? Math.max(...OLDEST_KUBERNETES);
    if (minorOf(kubernetesVersion) >= needed) return;
    const fitting = OLDEST_KUBERNETES.findLastIndex((oldest) => oldest <= minorOf(kubernetesVersion));
    yield {
      at: flux.at.get('version'),
      message: `Flux ${flux.version} needs Kubernetes 1.${needed} or later, and the cluster has ${kubernetesVersion}`,
      help: fitting < 0 ? 'upgrade the cluster' : `upgrade the cluster, or use Flux v2.${fitting}`,
    };
  },
};

export const fluxRules: readonly Rule<KubernetesCluster>[] = [
  fluxVersion,
  { ...GIT_CREDENTIALS, check: ({ flux }) => (flux ? checkGitCredentials(flux) : []) },
];

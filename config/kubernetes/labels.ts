import type { Finding, RuleInfo } from '../diagnostics/rule';
import type { Place } from '../yaml/tree';

export const RESTRICTED_LABEL: RuleInfo = {
  name: 'restricted-worker-label',
  severity: 'error',
  why: "Kubernetes does not let a worker give itself most labels under `kubernetes.io` and `k8s.io`. Talos then sets none of the node's labels, and an autoscaled k3s agent does not start.",
};

/** The labels under Kubernetes's own domains that a kubelet may set. */
const SELF_LABELS =
  /^(([^/]+\.)?(kubelet|node)\.kubernetes\.io\/|(beta\.)?kubernetes\.io\/(hostname|arch|os|instance-type)$|(topology|failure-domain\.beta)\.kubernetes\.io\/(region|zone)$)/;

export function restrictedAmong(labels: Readonly<Record<string, string>>, group: Place): Finding[] {
  return Object.keys(labels)
    .filter((key) => /^([^/]+\.)?(kubernetes|k8s)\.io\//.test(key) && !SELF_LABELS.test(key))
    .map((key) => ({
      at: group.get('labels', key).key,
      message: `a worker may not give itself the label \`${key}\``,
      help: 'use `node.kubernetes.io/` or a domain of your own, or set it with `kubectl label`',
    }));
}

// Edits that Talos takes without a word, and that a running cluster does not survive.
import { type Edit, isAt } from './configuration';

export interface Limit {
  readonly reason: 'live-cluster' | 'cluster-secrets';
  /** What would change, and what would come of it. */
  readonly message: string;
  /** Whether making the node anew gets around it. Otherwise only a new cluster does. */
  readonly isOfNode?: boolean;
}

const KEYS = [
  ...['machine.ca', 'machine.token', 'cluster.id', 'cluster.secret', 'cluster.token', 'cluster.ca', 'cluster.etcd.ca'],
  ...['cluster.aggregatorCA', 'cluster.serviceAccount'],
  ...['cluster.secretboxEncryptionSecret', 'cluster.aescbcEncryptionSecret'],
];

/** The limits that one node's edits overstep, each with the first edit that does. */
export function limitsOn(edits: readonly Edit[]): Map<Edit, Limit> {
  // With its role, much else of a node changes.
  const role = edits.find(({ label }) => label === 'machine.type');
  const found = (role ? [role] : edits).flatMap((edit) => {
    const limit = limitOn(edit);
    return limit ? [[edit, limit] as const] : [];
  });
  return new Map(found.filter(([, { message }], at) => found.findIndex((each) => each[1].message === message) === at));
}

function limitOn(edit: Edit): Limit | undefined {
  const live = (message: string): Limit => ({ reason: 'live-cluster', message });
  if (isAt(edit, ...KEYS) && edit.before !== undefined) {
    return { reason: 'cluster-secrets', message: 'get other keys than it runs with' };
  }
  switch (edit.label) {
    case 'machine.type':
      return { ...live('have a node change its role, which etcd does not follow'), isOfNode: true };
    case 'cluster.network.podSubnets':
      return live('get another pod range, while its nodes keep their shares of the old one');
    case 'cluster.network.serviceSubnets':
      return live('get another service range, while its services keep their addresses');
    case 'cluster.network.dnsDomain':
      return live('get another DNS domain, while its pods keep the old one');
    case 'cluster.network.cni.name':
      return edit.before === 'none' ? live('get a second CNI beside the one that it runs') : undefined;
    default:
      return undefined;
  }
}

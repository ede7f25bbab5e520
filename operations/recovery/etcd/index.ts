import type { Session } from '../../deploy/session';
import { type Cluster, isTalos } from '../subjects';
import type { Etcd } from './etcd';
import { K3sEtcd } from './k3s';
import { TalosEtcd } from './talos';

export function etcdOf(cluster: Cluster, session: Session): Etcd {
  return isTalos(cluster) ? new TalosEtcd(cluster, session) : new K3sEtcd(cluster, session);
}

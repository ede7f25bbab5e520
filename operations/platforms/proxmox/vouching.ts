import type { Stack } from '../../../clients/engine/stack';
import type { Proxmox } from '../../../config/proxmox/model';
import { IS_UP, ofHost, VOUCHED_VMIDS } from '../../../config/proxmox/spec/guest';

/** Has the stack's own conditions pass what siteform has compared with the cluster, and what it does itself. */
export function vouchFor(vmids: readonly number[], { json }: Stack, { cluster }: Proxmox): void {
  const vouched = json.variable?.[ofHost(VOUCHED_VMIDS, cluster.host)] ?? {};
  vouched.default = [vouched.default ?? [], vmids].flat();
  Object.assign(json.variable?.[IS_UP] ?? {}, { default: true });
}

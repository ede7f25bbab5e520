import type * as z from 'zod';
import { edges } from '../../lib/addresses';
import type { Place } from '../yaml/tree';
import type { ciliumSchema } from './cilium-schema';

type Settings = z.output<typeof ciliumSchema>;

export interface AddressBlock {
  readonly at: Place;
  /** As written. */
  readonly text: string;
  /** Absent for `FIRST-LAST`. */
  readonly cidr?: string;
  readonly first: string;
  readonly last: string;
}

export interface Cilium extends Omit<Settings, 'load_balancer'> {
  readonly at: Place;
  readonly loadBalancer?: {
    readonly at: Place;
    readonly blocks: readonly AddressBlock[];
    readonly announceFrom: 'workers' | 'all';
    readonly interfaces?: readonly string[];
  };
  /** Whether the user's values masquerade in eBPF, which breaks CoreDNS's way to the node's resolver. */
  readonly bpfMasquerade: boolean;
  /** Whether the user's values route pods without a tunnel, for which Hetzner needs a route to each node. */
  readonly nativeRouting: boolean;
}

export function resolveCilium({ load_balancer: pool, ...settings }: Settings, at: Place): Cilium {
  const poolAt = at.get('load_balancer');
  const { bpf, routingMode } = settings.values;
  return {
    ...settings,
    at,
    loadBalancer: pool && {
      at: poolAt,
      blocks: pool.addresses.map((text, index) => resolveBlock(text, poolAt.get('addresses', index))),
      announceFrom: pool.announce_from,
      interfaces: pool.interfaces,
    },
    bpfMasquerade: Boolean((bpf as { masquerade?: unknown } | null | undefined)?.masquerade),
    nativeRouting: routingMode === 'native',
  };
}

function resolveBlock(text: string, at: Place): AddressBlock {
  const [first = text, last] = text.split('-');
  if (last) return { at, text, first, last };
  const cidr = text.includes('/') ? text : `${text}/32`;
  const { network, broadcast } = edges(cidr);
  return { at, text, cidr, first: network, last: broadcast };
}

import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';

export interface LiveRule {
  readonly pos: number;
  readonly digest?: string;
  readonly type: string;
  readonly action: string;
  readonly enable?: number;
  readonly proto?: string;
  readonly dport?: string;
  readonly source?: string;
  readonly macro?: string;
  readonly comment?: string;
}

/** The cluster's, or one guest's. */
export interface LiveFirewall {
  readonly rules: readonly LiveRule[];
  readonly isOn: boolean;
  /** Whether it admits what no rule names. */
  readonly isOpen: boolean;
}

export const CLUSTER_FIREWALL = '/cluster/firewall';

export async function readFirewall(api: { get<T>(path: string): Promise<T> }, path: string): Promise<LiveFirewall> {
  const [rules, { enable, policy_in: policy }] = await Promise.all([
    api.get<LiveRule[]>(`${path}/rules`),
    api.get<{ enable?: number; policy_in?: string }>(`${path}/options`),
  ]);
  // A higher number is the start of a trial, which ends by itself.
  return { rules, isOn: Number(enable) === 1, isOpen: policy === 'ACCEPT' };
}

/** The address from which this computer reaches an API. It sends nothing, and knows nothing of a NAT on the way. */
export async function ownAddressTowards(endpoint: string): Promise<string | undefined> {
  const { hostname, port } = new URL(endpoint);
  const target = await lookup(hostname.replace(/[[\]]/g, '')).catch(() => undefined);
  if (!target) return undefined;
  const socket = createSocket(target.family === 6 ? 'udp6' : 'udp4');
  socket.connect(Number(port || 443), target.address);
  return once(socket, 'connect')
    .then(
      () => socket.address().address.replace(/%.*/, ''),
      () => undefined,
    )
    .finally(() => socket.close());
}

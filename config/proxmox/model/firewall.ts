import { contains } from '../../../lib/addresses';
import { type Declared, declared, type Parsed } from '../../format/file';
import { matches } from '../../machines/selection';
import type { Place } from '../../yaml/tree';
import type { ProxmoxFile } from '../schema';

export type Protocol = 'tcp' | 'udp' | 'icmp' | 'esp' | 'gre';

export interface FirewallRule extends Declared {
  readonly protocol: Protocol;
  readonly port?: string;
  /** As typed. */
  readonly from: readonly string[];
  /** Names and patterns. */
  readonly guests: readonly string[];
  readonly nodes: boolean;
}

export interface Firewall {
  readonly at: Place;
  readonly adminFrom: readonly string[];
  /** Names and patterns, beside those of the rules. */
  readonly guests: readonly string[];
  readonly rules: readonly FirewallRule[];
}

export function resolveFirewall({ value: { firewall }, at: file }: Parsed<ProxmoxFile>): Firewall | undefined {
  if (!firewall) return undefined;
  const at = file.get('firewall');
  const rules = declared(firewall.rules, at.get('rules')).map((rule) => ({
    ...rule,
    guests: rule.guests ?? (rule.nodes ? [] : ['*']),
  }));
  return { at, adminFrom: firewall.admin_from, guests: firewall.guests ?? [], rules };
}

/** Whether the firewall names a guest, which then admits only what a rule lets in. */
export function isFiltered(name: string, firewall: Firewall | undefined): boolean {
  const patterns = firewall ? [firewall, ...firewall.rules].flatMap(({ guests }) => guests) : [];
  return patterns.some((pattern) => matches(pattern, name));
}

/** A loopback address is no exception, since it may be the near end of a tunnel. */
export function admitsAdmin({ adminFrom }: Firewall, address: string): boolean {
  return adminFrom.some((range) => contains(range, address));
}

import type { Cluster } from '../cluster';
import type { Properties } from '../properties';

export interface IpSet {
  comment?: string;
  entries: { cidr: string; comment?: string; nomatch?: 1 }[];
}

/** cluster.fw, a node's host.fw, or a guest's VMID.fw. */
export interface FirewallFile {
  options: Properties;
  /** From the top. */
  rules: Properties[];
  ipsets: Map<string, IpSet>;
  /** By their names in lower case. */
  aliases: Map<string, { name: string; cidr: string; comment?: string }>;
}

/** A file, with the cluster's, whose sets and aliases it may name. */
export interface Scope {
  kind: 'cluster' | 'host' | 'guest';
  file: FirewallFile;
  shared: FirewallFile;
}

export const emptyFirewall = (): FirewallFile => ({ options: {}, rules: [], ipsets: new Map(), aliases: new Map() });

export const isEmpty = ({ options, rules, ipsets, aliases }: FirewallFile) =>
  Object.keys(options).length + rules.length + ipsets.size + aliases.size === 0;

export function copyFirewall({ options, rules, ipsets, aliases }: FirewallFile): FirewallFile {
  const copy = <T>(value: T): T => JSON.parse(JSON.stringify(value));
  return { ...copy({ options, rules }), ipsets: new Map(copy([...ipsets])), aliases: new Map(copy([...aliases])) };
}

/** An `enable` above 1 is the time at which the firewall was turned on for one minute. */
export function clusterSwitch({ firewall }: Cluster) {
  const value = Number(firewall.options.enable ?? 0);
  return value > 1 && Date.now() / 1000 - value > 60 ? 0 : value;
}

/** Where `name`, `dc/name` or `guest/name` is looked for, in order. */
function places({ file, shared }: Scope, reference: string) {
  if (reference.startsWith('dc/')) return [shared];
  return reference.startsWith('guest/') ? [file] : [file, shared];
}

const bareName = (reference: string) => reference.split('/').at(-1)!.toLowerCase();

export const isAliasName = (text: string) => /^(dc\/|guest\/)?[a-z][\w-]+$/i.test(text);

export function findAlias(scope: Scope, reference: string) {
  return places(scope, reference).flatMap(({ aliases }) => aliases.get(bareName(reference)) ?? [])[0];
}

export function findIpSet(scope: Scope, reference: string) {
  const name = reference.split('/').at(-1)!;
  return places(scope, reference).flatMap(({ ipsets }) => ipsets.get(name) ?? [])[0];
}

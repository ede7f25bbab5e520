import { parseRange, versionOf } from '../addresses';
import { ApiError, badParameter, die } from '../errors';
import { type Properties, words } from '../properties';
import { findAlias, findIpSet, isAliasName, type Scope } from './files';

/** What a rule may hold, after `verify_rule` of pve-firewall. Of the names that Proxmox knows, these are a few. */

const PROTOCOLS: Record<string, number> = {
  ...{ icmp: 1, igmp: 2, ipencap: 4, tcp: 6, udp: 17, dccp: 33, gre: 47, esp: 50, ah: 51 },
  ...{ 'ipv6-icmp': 58, icmpv6: 58, ospf: 89, ipip: 94, vrrp: 112, sctp: 132, udplite: 136 },
};
const WITH_PORTS = [6, 17, 33, 132, 136];
const SERVICES: Record<string, number> = { ssh: 22, smtp: 25, domain: 53, http: 80, ntp: 123, https: 443 };
const ICMP_TYPES = words('any echo-reply echo-request destination-unreachable time-exceeded');
const tcp = (dport: string) => ({ proto: 'tcp', dport });
export const MACROS: Record<string, Properties[]> = {
  DNS: [{ proto: 'udp', dport: '53' }, tcp('53')],
  HTTP: [tcp('80')],
  HTTPS: [tcp('443')],
  MySQL: [tcp('3306')],
  Ping: ['icmp', 'icmpv6'].map((proto) => ({ proto, dport: 'echo-request' })),
  PostgreSQL: [tcp('5432')],
  RDP: [tcp('3389')],
  SSH: [tcp('22')],
  Web: [tcp('80'), tcp('443')],
};

export const RULE_PROPERTIES = 'action comment dest dport enable icmp-type iface log macro proto source sport type';

export function protocolNumber(proto: string) {
  return Object.values(PROTOCOLS).includes(Number(proto)) ? Number(proto) : PROTOCOLS[proto];
}

export const isIcmp = (proto = '') => [1, 58].includes(protocolNumber(proto)!);

/** The first and the last port of each item of a list. */
export function portRanges(list: string) {
  return list.split(',').map((item) => {
    const [first, last = first] = item.split(':').map((port) => SERVICES[port] ?? Number(port));
    return [first!, last!] as const;
  });
}

const badFormat = (key: string, text: string) => badParameter(key, `invalid format - ${text}`);

function checkPorts(key: string, list: string, proto: string | undefined) {
  const items = list.split(',');
  const icmp = key === 'dport' && isIcmp(proto);
  if (icmp && ICMP_TYPES.includes(list)) return;
  const invalid = items.find((item) => !/^\d+(:\d+)?$/.test(item) && !(item in SERVICES));
  if (invalid !== undefined) badFormat(key, `invalid port '${invalid}'`);
  for (const [first, last] of portRanges(list)) {
    if (Math.max(first, last) > 65535) badFormat(key, `invalid port '${Math.max(first, last)}'`);
    if (first > last) badFormat(key, `backwards range '${first}:${last}' not allowed`);
  }
  if ((list.match(/\d+/g) ?? []).length > 15) badFormat(key, 'too many entries in port list (> 15 numbers)');
  if (!proto) badParameter('proto', `missing property - '${key}' requires this property`);
  if (!icmp && !WITH_PORTS.includes(protocolNumber(proto)!))
    badParameter(key, `protocol '${proto}' does not support ports`);
}

/** Returns the IP version that it stands for. A set or an alias cannot be part of a list. */
function checkAddresses(scope: Scope, key: string, text: string) {
  if (text.length > 512) badParameter(key, 'value may only be 512 characters long');
  if (text.startsWith('+')) {
    if (!isAliasName(text.slice(1))) badParameter(key, `invalid ipset name '${text}'`);
    const name = text.slice(1).split('/').at(-1)!;
    if (!findIpSet(scope, name)) badParameter(key, `no such ipset '${name}'`);
    return undefined;
  }
  if (isAliasName(text))
    return versionOf((findAlias(scope, text) ?? badParameter(key, `no such alias '${text}'`)).cidr);
  const items = text.split(',');
  const versions = items.map((item) => (parseRange(item) ?? badFormat(key, `invalid IP address: ${item}`)).version);
  if (new Set(versions).size > 1) badFormat(key, `detected mixed ipv4/ipv6 addresses in address list '${text}'`);
  if (items.length > 1 && text.includes('-')) badFormat(key, "you can't use a range in a list");
  return versions[0];
}

function checkKind({ kind }: Scope, { type = '', action = '', iface }: Properties) {
  if (!['in', 'out', 'group', ...(kind === 'guest' ? [] : ['forward'])].includes(type))
    badParameter('type', `invalid rule type '${type}'`);
  if (type !== 'group' && !/^(ACCEPT|DROP|REJECT)$/.test(action)) badParameter('action', `unknown action '${action}'`);
  if (type === 'forward' && action === 'REJECT') badParameter('action', 'cannot define REJECT rules on forward chain');
  if (iface && kind === 'guest' && !/^net\d+$/.test(iface))
    badParameter('iface', "value does not match the regex pattern 'net\\d+'");
}

export const macroNamed = (name: string) => Object.keys(MACROS).find((key) => key.toLowerCase() === name.toLowerCase());

/** Returns the IP version that the rule is limited to, if any. */
export function verifyRule(scope: Scope, rule: Properties) {
  const { proto, macro, dport, 'icmp-type': icmpType } = rule;
  checkKind(scope, rule);
  if (macro && !macroNamed(macro)) badParameter('macro', `unknown macro '${macro}'`);
  if (proto && !protocolNumber(proto)) badFormat('proto', `unknown protocol '${proto}'`);
  for (const key of ['dport', 'sport']) if (rule[key]) checkPorts(key, rule[key], proto);
  if (icmpType) {
    if (!isIcmp(proto)) badParameter('proto', "missing property - 'icmp-type' requires this property");
    if (dport) badParameter('icmp-type', "'icmp-type' cannot be specified together with 'dport'");
    if (!ICMP_TYPES.includes(icmpType) || (icmpType === 'any' && proto !== 'icmp'))
      badParameter('icmp-type', `invalid icmp-type '${icmpType}' for proto '${proto}'`);
  }
  let version = proto === 'icmp' ? 4 : isIcmp(proto) && proto !== '1' ? 6 : undefined;
  for (const key of ['source', 'dest']) {
    const own = rule[key] ? checkAddresses(scope, key, rule[key]) : undefined;
    if (own && version && own !== version) badParameter(key, 'detected mixed ipv4/ipv6 addresses in rule');
    version ??= own;
  }
  return version;
}

/** What reading the file finds. A rule whose set or alias has gone has `errors`, and is passed over. */
export function inspectRule(scope: Scope, rule: Properties): { ipversion?: number; errors?: Properties } {
  try {
    return { ipversion: verifyRule(scope, rule) };
  } catch (error) {
    return { errors: (error instanceof ApiError && error.errors) || die(String(error)) };
  }
}

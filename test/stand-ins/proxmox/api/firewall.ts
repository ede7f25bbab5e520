import { isCidr, networkOf, versionOf } from '../addresses';
import { badParameter, die } from '../errors';
import { clusterSwitch, emptyFirewall, findAlias, isAliasName, isEmpty, type Scope } from '../firewall/files';
import { inspectRule, macroNamed, RULE_PROPERTIES, verifyRule } from '../firewall/rules';
import { checkDigest, digestOf } from '../guest';
import { type Properties, splitList, words } from '../properties';
import { type Request, route, type Route } from '../request';

/** The firewall's files, after pve-firewall's API2/Firewall. */

type Handler = (scope: Scope, request: Request) => unknown;

const OPTIONS = {
  cluster: 'ebtables enable log_ratelimit policy_forward policy_in policy_out',
  host: `enable log_level_forward log_level_in log_level_out log_nf_conntrack ndp nf_conntrack_allow_invalid
    nf_conntrack_helpers nf_conntrack_max nf_conntrack_tcp_timeout_established nf_conntrack_tcp_timeout_syn_recv nftables
    nosmurfs protection_synflood protection_synflood_burst protection_synflood_rate smurf_log_level tcp_flags_log_level
    tcpflags`,
  guest: 'dhcp enable ipfilter log_level_in log_level_out macfilter ndp policy_in policy_out radv',
};

/** A guest's file goes by the VMID alone: nothing asks whether there is such a guest, or on which node. */
function inScope(kind: Scope['kind'], request: Request, writes: boolean, handle: Handler) {
  const { cluster, path } = request;
  const shared = cluster.firewall;
  if (kind !== 'guest') {
    request.need(kind === 'host' ? `/nodes/${path.node}` : '/', writes ? 'Sys.Modify' : 'Sys.Audit');
    return handle({ kind, shared, file: kind === 'host' ? request.node.firewall : shared }, request);
  }
  const vmid = Number(path.vmid);
  request.need(`/vms/${vmid}`, writes ? 'VM.Config.Network' : 'VM.Audit');
  const file = cluster.guestFirewalls.get(vmid) ?? emptyFirewall();
  const answer = handle({ kind, shared, file }, request);
  if (isEmpty(file)) cluster.guestFirewalls.delete(vmid);
  else cluster.guestFirewalls.set(vmid, file);
  return answer;
}

const withDigest = <T extends object>(list: T[]) => list.map((entry) => ({ ...entry, digest: digestOf(list) }));

function readOptions({ kind, file: { options } }: Scope, { cluster }: Request) {
  const typed = Object.entries(options).map(([key, value]) => [key, /^\d+$/.test(value) ? Number(value) : value]);
  const enable = kind === 'cluster' && options.enable && { enable: clusterSwitch(cluster) };
  return { ...Object.fromEntries(typed), ...enable, digest: digestOf(options) };
}

function setOptions({ kind, file }: Scope, { params: { delete: unset, digest, ...options } }: Request) {
  checkDigest(digest, file.options);
  const unknown = splitList(unset).find((key) => !words(OPTIONS[kind]).includes(key));
  if (unknown) badParameter('delete', `no such option '${unknown}'`);
  if (kind === 'cluster' && Number(options.enable) > 1) options.enable = String(Math.floor(Date.now() / 1000));
  for (const key of splitList(unset)) Reflect.deleteProperty(file.options, key);
  Object.assign(file.options, options);
}

function listRules(scope: Scope) {
  const { rules } = scope.file;
  const digest = digestOf(rules);
  return rules.map((rule, pos) => ({ ...rule, ...inspectRule(scope, rule), enable: Number(rule.enable), pos, digest }));
}

function positionIn({ file: { rules } }: Scope, { path, params }: Request) {
  checkDigest(params.digest, rules);
  return rules[Number(path.pos)] ? Number(path.pos) : die(`no rule at position ${path.pos}`);
}

/** The rule as it is read back from the file, where only an `enable` of 0 leaves a mark. */
function changed(scope: Scope, old: Properties, params: Properties) {
  const [keys, removed] = [words(RULE_PROPERTIES), splitList(params.delete)];
  for (const key of removed) {
    if (!keys.includes(key)) badParameter('delete', `no such property ('${key}')`);
    if (key === 'type' || key === 'action') badParameter('delete', `unable to delete required property '${key}'`);
  }
  const all = Object.entries({ ...old, ...params }).map(([key, value]) => [key, value.trim()] as const);
  const rule = Object.fromEntries(
    all.filter(([key, value]) => keys.includes(key) && !removed.includes(key) && value && value !== '-'),
  );
  verifyRule(scope, rule);
  if (rule.macro) rule.macro = macroNamed(rule.macro)!;
  return { ...rule, enable: rule.enable === '0' ? '0' : '1' };
}

/** It goes to the top, whatever `pos` says, and `digest` is not looked at. */
function addRule(scope: Scope, { params }: Request) {
  scope.file.rules.unshift(changed(scope, { enable: '0' }, params));
}

/** A move puts the rule before the one that was at `moveto`, and changes nothing else. */
function updateRule(scope: Scope, request: Request) {
  const { rules } = scope.file;
  const pos = positionIn(scope, request);
  const to = Number(request.params.moveto ?? pos);
  if (to === pos) rules[pos] = changed(scope, rules[pos]!, request.params);
  else rules.splice(to > pos ? to - 1 : to, 0, ...rules.splice(pos, 1));
}

function checkName(name: string) {
  if (!/^[a-z][\w-]{1,63}$/i.test(name)) badParameter('name', 'value does not match the regex pattern');
}

function setsOf({ file }: Scope) {
  return [...file.ipsets.keys()].sort().map((name) => ({ name, comment: file.ipsets.get(name)!.comment }));
}

function addSet(scope: Scope, { params: { name = '', rename, comment, digest } }: Request) {
  const { ipsets } = scope.file;
  checkName(name);
  if (rename) checkDigest(digest, setsOf(scope));
  const old = rename ? (ipsets.get(rename) ?? badParameter('name', `IPSet '${rename}' does not exist`)) : undefined;
  if (ipsets.has(name) && name !== rename) badParameter('name', `IPSet '${name}' already exists`);
  if (rename) ipsets.delete(rename);
  ipsets.set(name, { entries: old?.entries ?? [], comment: (comment ?? old?.comment) || undefined });
}

const setIn = ({ file }: Scope, { path }: Request) =>
  file.ipsets.get(path.name!) ?? die(`no such IPSet '${path.name}'`);

function deleteSet(scope: Scope, request: Request) {
  const { name } = request.path;
  if (setIn(scope, request).entries.length && request.params.force !== '1') die(`IPSet '${name}' is not empty`);
  scope.file.ipsets.delete(name!);
}

const detailsOf = ({ comment, nomatch }: Properties) => ({
  comment: comment || undefined,
  nomatch: nomatch === '1' ? (1 as const) : undefined,
});

function checkCidr(cidr: string) {
  if (!isCidr(cidr))
    badParameter('cidr', 'invalid format - value does not look like a valid IP address or CIDR network');
  return cidr;
}

function addEntry(scope: Scope, request: Request) {
  const { entries } = setIn(scope, request);
  const given = request.params.cidr!;
  if (isAliasName(given) && !findAlias(scope, given)) die(`no such alias '${given}'`);
  const cidr = isAliasName(given) ? given : networkOf(checkCidr(given));
  if (entries.some((entry) => entry.cidr === cidr)) badParameter('cidr', `address '${cidr}' already exists`);
  if (/\/0+$/.test(cidr)) badParameter('cidr', 'a zero prefix is not allowed in ipset entries');
  entries.push({ cidr, ...detailsOf(request.params) });
  entries.sort((a, b) => (a.cidr < b.cidr ? -1 : 1));
}

function entryIn(scope: Scope, request: Request) {
  const { entries } = setIn(scope, request);
  checkDigest(request.params.digest, entries);
  return entries.find(({ cidr }) => cidr === request.path.cidr) ?? badParameter('cidr', 'no such IP/Network');
}

/** The address must be spelt as it is stored. If it is not, nothing is removed and nothing said. */
function deleteEntry(scope: Scope, request: Request) {
  const set = setIn(scope, request);
  checkDigest(request.params.digest, set.entries);
  set.entries = set.entries.filter(({ cidr }) => cidr !== request.path.cidr);
}

function addAlias({ file }: Scope, { params: { name = '', cidr = '', comment } }: Request) {
  checkName(name);
  if (file.aliases.has(name.toLowerCase())) badParameter('name', `alias '${name}' already exists`);
  file.aliases.set(name.toLowerCase(), { name, cidr: checkCidr(cidr), comment });
}

function routesFor(kind: Scope['kind'], base: string): Route[] {
  const on = (method: string, path: string, parameters: string, handle: Handler) =>
    route(`${method} ${base}/firewall/${path}`, parameters, (request) =>
      inScope(kind, request, method !== 'GET', handle),
    );
  const common = [
    on('GET', 'options', '', readOptions),
    on('PUT', 'options', `${OPTIONS[kind]} delete digest`, setOptions),
    on('GET', 'rules', '', listRules),
    on('POST', 'rules', `${RULE_PROPERTIES.replace(/^action|type$/g, '$&!')} digest pos`, addRule),
    // Here `pos` is the string from the path.
    on('GET', 'rules/{pos}', '', (scope, request) => ({
      ...listRules(scope)[positionIn(scope, request)],
      pos: request.path.pos,
    })),
    on('PUT', 'rules/{pos}', `${RULE_PROPERTIES} delete digest moveto`, updateRule),
    on('DELETE', 'rules/{pos}', 'digest', (scope, request) => {
      scope.file.rules.splice(positionIn(scope, request), 1);
    }),
  ];
  if (kind === 'host') return common;
  return [
    ...common,
    on('GET', 'ipset', '', (scope) => withDigest(setsOf(scope))),
    on('POST', 'ipset', 'name! comment digest rename', addSet),
    on('GET', 'ipset/{name}', '', (scope, request) => withDigest(setIn(scope, request).entries)),
    on('POST', 'ipset/{name}', 'cidr! comment nomatch', addEntry),
    on('DELETE', 'ipset/{name}', 'force', deleteSet),
    on('GET', 'ipset/{name}/{cidr}', '', (scope, request) => ({
      ...entryIn(scope, request),
      digest: digestOf(setIn(scope, request).entries),
    })),
    on('PUT', 'ipset/{name}/{cidr}', 'comment digest nomatch', (scope, request) => {
      Object.assign(entryIn(scope, request), detailsOf(request.params));
    }),
    on('DELETE', 'ipset/{name}/{cidr}', 'digest', deleteEntry),
    on('GET', 'aliases', '', ({ file }) =>
      withDigest([...file.aliases.values()].map((alias) => ({ ...alias, ipversion: versionOf(alias.cidr) }))),
    ),
    on('POST', 'aliases', 'name! cidr! comment', addAlias),
    on('DELETE', 'aliases/{name}', '', ({ file }, { path }) => {
      file.aliases.delete(path.name!.toLowerCase());
    }),
  ];
}

export const firewallRoutes = [
  ...routesFor('cluster', '/cluster'),
  ...routesFor('host', '/nodes/{node}'),
  ...routesFor('guest', '/nodes/{node}/qemu/{vmid}'),
  ...routesFor('guest', '/nodes/{node}/lxc/{vmid}'),
];

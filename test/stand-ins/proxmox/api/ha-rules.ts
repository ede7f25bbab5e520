import type { Cluster } from '../cluster';
import { ApiError, badParameter, die, MISSING_PROPERTY, UNKNOWN_PROPERTY } from '../errors';
import { type Properties, splitList } from '../properties';
import type { Request } from '../request';
import { checkConfigId, edited } from '../sections';
import { haRoute, managedNodes, showHaEntry } from './ha';

/** The HA rules of PVE 9. */

const OPTIONS = 'type! affinity comment disable nodes strict';

const members = (rule: Properties) => splitList(rule.resources);
const shared = (a: Properties, b: Properties) => members(a).filter((sid) => members(b).includes(sid));
const nodeNames = (rule: Properties) => splitList(rule.nodes).map((entry) => entry.split(':')[0]!);
const hasMixedPriorities = (rule: Properties) =>
  new Set(splitList(rule.nodes).map((entry) => entry.split(':')[1])).size > 1;

/** Why the rule cannot stand beside the others. */
function conflict(cluster: Cluster, rule: Properties) {
  const others = [...cluster.ha.rules.values()].filter(
    (other) => other.rule !== rule.rule && other.disable !== '1' && shared(rule, other).length,
  );
  const nodeRules = others.filter(({ type }) => type === 'node-affinity');
  const resourceRules = others.filter(({ type }) => type === 'resource-affinity');
  const MIXED = 'resources in a resource affinity rule cannot be in a node affinity rule with multiple priorities';

  if (rule.type === 'node-affinity') {
    if (nodeRules[0])
      return `resource '${shared(rule, nodeRules[0])[0]}' is already used in another node affinity rule`;
    return resourceRules.length && hasMixedPriorities(rule) ? MIXED : undefined;
  }
  if (members(rule).length < 2) return 'rule is ineffective as there are less than two resources';
  if (nodeRules.some(hasMixedPriorities)) return MIXED;
  if (resourceRules.some((other) => other.affinity !== rule.affinity && shared(rule, other).length > 1)) {
    return 'rule shares two or more resources with a rule of the opposite affinity';
  }
  if (rule.affinity === 'positive')
    return nodeRules.length > 1 ? 'resources are in multiple node affinity rules' : undefined;
  const usable = members(rule).flatMap((sid) => {
    const limit = nodeRules.find((other) => members(other).includes(sid));
    return limit ? nodeNames(limit) : [...cluster.nodes.keys()];
  });
  const room = Math.min(new Set(usable).size, managedNodes(cluster).length);
  return room < members(rule).length ? 'rule defines more resources than available nodes' : undefined;
}

function save(cluster: Cluster, verb: string, rule: Properties) {
  if (cluster.ha.groups.size) die(`cannot ${verb} ha rule: ha groups have not been migrated yet`);
  const byNodes = rule.type === 'node-affinity';
  const [required, foreign] = byNodes ? ['nodes', ['affinity']] : ['affinity', ['nodes', 'strict']];
  if (!rule[required]) badParameter(required, MISSING_PROPERTY);
  for (const key of foreign) if (key in rule) badParameter(key, UNKNOWN_PROPERTY);

  const unmanaged = members(rule).filter((sid) => !cluster.ha.resources.has(sid));
  const unknown = nodeNames(rule).filter((name) => !cluster.nodes.has(name));
  if (!members(rule).length) die('no resources were specified');
  if (unmanaged.length) die(`cannot use unmanaged resource(s) ${unmanaged.join(', ')}.`);
  if (unknown.length) die(`cannot use non-existent node(s) ${unknown.join(', ')}.`);

  rule.resources = members(rule).sort().join(',');
  if (byNodes)
    rule.nodes = splitList(rule.nodes)
      .map((entry) => entry.replace(/:0$/, ''))
      .sort()
      .join(',');
  const problem = rule.disable === '1' ? undefined : conflict(cluster, rule);
  if (problem) throw new ApiError(400, `Rule '${rule.rule}' is invalid.`, { resources: problem });
  cluster.ha.rules.set(rule.rule!, rule);
}

/** What PVE 9 does once every node runs it: each group in use becomes a rule, and keeps its comment. */
export function migrateGroups({ ha }: Cluster) {
  for (const [name, group] of ha.groups) {
    const resources = [...ha.resources.values()].filter((resource) => resource.group === name);
    for (const resource of resources) {
      resource.failback = group.nofailback === '1' ? '0' : '1';
      delete resource.group;
    }
    const { nodes, restricted = '0', comment = `Generated from HA group '${name}'.` } = group;
    const rule = { rule: `ha-group-${name}`, type: 'node-affinity', nodes: nodes!, strict: restricted, comment };
    if (resources.length) ha.rules.set(rule.rule, { ...rule, resources: resources.map(({ sid }) => sid).join(',') });
  }
  ha.groups.clear();
}

const ruleIn = ({ cluster, path }: Request) =>
  cluster.ha.rules.get(path.rule!) ?? die(`no such ha rule '${path.rule}'`);

export const haRuleRoutes = [
  haRoute('GET /rules', 'resource type', ({ cluster, params }) =>
    [...cluster.ha.rules.values()]
      .filter(
        (rule) =>
          rule.type === (params.type ?? rule.type) && (!params.resource || members(rule).includes(params.resource)),
      )
      .map((rule, index) => ({ ...showHaEntry(rule), order: index + 1 })),
  ),
  haRoute('GET /rules/{rule}', '', (request) => showHaEntry(ruleIn(request))),
  haRoute('POST /rules', `rule! resources! ${OPTIONS}`, ({ cluster, params }) => {
    checkConfigId('rule', params.rule!);
    if (cluster.ha.rules.has(params.rule!)) die(`create ha rule failed: HA rule '${params.rule}' already defined`);
    save(cluster, 'create', edited({}, params));
  }),
  haRoute('PUT /rules/{rule}', `delete digest resources ${OPTIONS}`, (request) => {
    const rule = ruleIn(request);
    if (rule.type !== request.params.type) die('update HA rules failed: the type of a rule cannot change');
    // As pve-ha-manager 5.1.2 and 5.1.3 do.
    if (!request.params.resources) die('update HA rules failed: no resources were specified');
    save(request.cluster, 'update', edited(rule, request.params));
  }),
  haRoute('DELETE /rules/{rule}', '', ({ cluster, path }) => void cluster.ha.rules.delete(path.rule!)),
];

import { isIP } from 'node:net';
import { Refusal, success, warning, type Rc } from './replies';

export const GB = 1024 * 1024;
type Props = Record<string, string>;

export interface Node {
  name: string;
  type: string;
  address: string;
}
export interface Pool {
  name: string;
  node: string;
  kind: string;
  backing: string;
}
export interface Group {
  name: string;
  placeCount: number;
  pools: string[];
  props: Props;
  volumeGroups: number[];
}
export interface Resource {
  node: string;
  /** Unset for a member without data. */
  pool?: Pool;
  tiebreaker?: boolean;
  state: string;
  syncing?: boolean;
}
export interface Definition {
  name: string;
  group: string;
  props: Props;
  sizeKib?: number;
  resources: Resource[];
}
/** A host as its satellite would find it. */
export interface Satellite {
  address: string;
  /** Volume groups, thin pools and datasets, with their sizes in GB. */
  backing?: Record<string, number>;
  offline?: boolean;
  withoutDrbd?: boolean;
}

const same = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
const PROPERTIES: Record<string, string[]> = {
  BalanceResourcesEnabled: ['true', 'false'],
  'DrbdOptions/ExactSize': ['true', 'false'],
  'DrbdOptions/Net/allow-two-primaries': ['yes', 'no'],
  'DrbdOptions/Net/protocol': ['A', 'B', 'C'],
  'DrbdOptions/Net/rr-conflict': ['disconnect', 'call-pri-lost', 'violently', 'retry-connect', 'auto-discard'],
  'DrbdOptions/Resource/quorum': ['off', 'majority', 'all'],
  'DrbdOptions/Resource/on-no-quorum': ['io-error', 'suspend-io'],
  'DrbdOptions/Resource/on-no-data-accessible': ['io-error', 'suspend-io'],
  'DrbdOptions/Resource/on-suspended-primary-outdated': ['disconnect', 'force-secondary'],
};

function checkProps(props: Props): Props {
  for (const [key, value] of Object.entries(props)) {
    if (!key.startsWith('Aux/') && !PROPERTIES[key]?.includes(value)) {
      throw new Refusal(211, `Invalid property key or value: ${key} = ${value}`);
    }
  }
  return props;
}

function checkName(name: string, minLength: number) {
  if (!/^[a-z_][\w-]{0,47}$/i.test(name) || name.length < minLength || /^(all|proxy)$/i.test(name)) {
    throw new Refusal(202, `The specified name '${name}' is invalid.`);
  }
}

function find<T extends { name: string }>(things: T[], name: string, code: number, kind: string): T {
  const found = things.find((thing) => same(thing.name, name));
  if (!found) throw new Refusal(code, `${kind} '${name}' not found.`);
  return found;
}

function checkNew(things: { name: string }[], name: string, code: number, kind: string) {
  if (things.some((thing) => same(thing.name, name))) throw new Refusal(code, `A ${kind} '${name}' already exists.`);
}

/** The state and the refusals of a LINSTOR controller, after linstor-server's API call handlers. */
export class Controller {
  nodes: Node[] = [];
  pools: Pool[] = [];
  groups: Group[] = [{ name: 'DfltRscGrp', placeCount: 2, pools: [], props: {}, volumeGroups: [] }];
  definitions: Definition[] = [];

  constructor(readonly satellites: Record<string, Satellite>) {}

  node = (name: string) => find(this.nodes, name, 300, 'Node');
  group = (name: string) => find(this.groups, name, 325, 'Resource group');
  definition = (name: string) => find(this.definitions, name, 301, 'Resource definition');

  /** The nodes with a resource's data, sorted. */
  holders = (name: string) =>
    this.definition(name)
      .resources.flatMap((resource) => (resource.pool ? [resource.node] : []))
      .sort();

  status(node: Node) {
    const [name, found] = Object.entries(this.satellites).find(([, s]) => s.address === node.address) ?? [];
    if (!name || found?.offline) return 'OFFLINE';
    return same(name, node.name) ? 'ONLINE' : 'HOSTNAME_MISMATCH';
  }

  totalKib = (pool: Pool) => (this.satellites[pool.node]?.backing?.[pool.backing] ?? 0) * GB;

  /** Thin volumes take no room until they are written to. */
  freeKib(pool: Pool) {
    const users = this.definitions.filter((d) => d.resources.some((resource) => resource.pool === pool));
    return this.totalKib(pool) - (pool.kind.endsWith('_THIN') ? 0 : users.reduce((sum, d) => sum + d.sizeKib!, 0));
  }

  /** Usable pools of a group, the emptiest first. Among equals the last node wins, so that luck hides no missing request. */
  candidates(group: Group) {
    return this.pools
      .filter((pool) => !group.pools.length || group.pools.some((name) => same(name, pool.name)))
      .filter((pool) => this.status(this.node(pool.node)) === 'ONLINE')
      .sort((a, b) => this.freeKib(b) - this.freeKib(a) || b.node.localeCompare(a.node));
  }

  createNode(name: string, type: string, address: string): Rc[] {
    checkNew(this.nodes, name, 500, 'node');
    if (!isIP(address)) throw new Refusal(205, `The specified IP address '${address}' is not valid`);
    const node = { name, type: type.toUpperCase(), address };
    this.nodes.push(node);
    const offline =
      this.status(node) === 'ONLINE' ? [] : [warning(1002, `No active connection to satellite '${name}'`)];
    return [success(`New node '${name}' registered.`), ...offline];
  }

  createPool(nodeName: string, name: string, kind: string, backing: string): Rc[] {
    const node = this.node(nodeName);
    checkName(name, 3);
    checkNew(
      this.pools.filter((pool) => pool.node === node.name),
      name,
      510,
      'storage pool',
    );
    const pool = { name, node: node.name, kind, backing };
    const online = this.status(node) === 'ONLINE';
    if (online && !this.totalKib(pool)) throw new Refusal(990, `(Node: '${node.name}') '${backing}' not found`);
    this.pools.push(pool);
    return [success('New storage pool registered.'), ...(online ? [] : [warning(1002, 'No active connection')])];
  }

  createGroup(name: string, placeCount = 2, pools: string[] = [], props: Props = {}) {
    checkName(name, 2);
    checkNew(this.groups, name, 522, 'resource group');
    this.groups.push({ name, placeCount, pools, props: checkProps(props), volumeGroups: [] });
  }

  /** A higher count also adds replicas to the group's resources. A lower one takes none away. */
  modifyGroup(name: string, placeCount?: number, pools?: string[], props: Props = {}) {
    const group = this.group(name);
    Object.assign(group.props, checkProps(props));
    group.pools = pools ?? group.pools;
    if (placeCount === undefined) return;
    group.placeCount = placeCount;
    for (const definition of this.definitions.filter((d) => d.group === group.name)) {
      if (definition.resources.filter((r) => !r.tiebreaker).length < placeCount) this.autoplace(definition.name);
    }
  }

  /** What the controller does each hour: it deletes the replicas beyond a group's count (BalanceResources.java). */
  balance() {
    for (const definition of this.definitions) {
      const { props, placeCount } = this.group(definition.group);
      if ({ ...props, ...definition.props }.BalanceResourcesEnabled === 'false') continue;
      const excess = definition.resources.filter(({ pool }) => pool).slice(placeCount);
      definition.resources = definition.resources.filter((resource) => !excess.includes(resource));
    }
  }

  spawn(groupName: string, name: string, sizes: number[], definitionsOnly = false, props: Props = {}) {
    const group = this.group(groupName);
    checkName(name, 2);
    checkNew(this.definitions, name, 501, 'resource definition');
    if (group.volumeGroups.length && group.volumeGroups.length !== sizes.length) {
      throw new Refusal(206, 'Invalid count of volume sizes to spawn resource group');
    }
    this.definitions.push({ name, group: group.name, props: checkProps(props), sizeKib: sizes[0], resources: [] });
    if (!definitionsOnly) this.autoplace(name);
  }

  defineVolume(name: string, sizeKib: number) {
    const definition = this.definition(name);
    if (definition.sizeKib) throw new Refusal(503, 'A volume definition with the number 0 already exists');
    definition.sizeKib = sizeKib;
  }

  resize(name: string, sizeKib: number): Rc[] {
    const definition = this.definition(name);
    if (!definition.sizeKib) throw new Refusal(303, `Volume definition 0 of '${name}' not found.`);
    const growth = sizeKib - definition.sizeKib;
    const replicas = definition.resources.filter((resource) => resource.pool);
    if (growth === 0) return [warning(1023, 'VolumeDefinition already has the expected size')];
    if (growth < 0 && replicas.length) throw new Refusal(206, 'Shrinking volumes is not supported by the DRBD layer');
    if (replicas.some(({ pool }) => !pool!.kind.endsWith('_THIN') && this.freeKib(pool!) < growth)) {
      throw new Refusal(971, `Cannot grow the volume definition by ${growth}KiB: not enough free space`);
    }
    if (definition.props['DrbdOptions/ExactSize'] === 'true') throw new Refusal(211, 'DrbdOptions/ExactSize is set');
    if (replicas.some((resource) => resource.state !== 'UpToDate')) {
      throw new Refusal(974, 'Cannot resize volume, because we have a non-UpToDate DRBD device.');
    }
    definition.sizeKib = sizeKib;
    return [success('Volume definition modified.')];
  }

  makeAvailable(name: string, nodeName: string, diskful: boolean) {
    const definition = this.definition(name);
    const node = this.node(nodeName).name;
    const member = definition.resources.find((resource) => resource.node === node);
    if (member?.pool) return;
    const pool = diskful ? this.roomFor(definition).find((candidate) => candidate.node === node) : undefined;
    if (diskful && !pool) throw new Refusal(310, `Autoplacer could not find diskful stor pool on node ${node}`);
    this.join(definition, node, pool);
  }

  autoplace(name: string, placeCount?: number) {
    const definition = this.definition(name);
    const holders = this.holders(name);
    const missing = (placeCount ?? this.group(definition.group).placeCount) - holders.length;
    if (missing < 0) throw new Refusal(502, `The resource '${name}' was already deployed on ${holders.length} nodes`);
    const pools = this.roomFor(definition).filter((pool) => !holders.includes(pool.node));
    if (pools.length < missing) throw new Refusal(996, 'Not enough available nodes');
    for (const pool of pools.slice(0, missing)) this.join(definition, pool.node, pool);
  }

  private roomFor(definition: Definition) {
    return this.candidates(this.group(definition.group)).filter((p) => this.freeKib(p) >= (definition.sizeKib ?? 0));
  }

  /** Adds a member, then keeps a tiebreaker for as long as exactly two members need one. */
  private join(definition: Definition, node: string, pool?: Pool) {
    const others = definition.resources.filter((resource) => resource.node !== node && !resource.tiebreaker);
    const members: Resource[] = [...others, { node, pool, state: pool ? 'UpToDate' : 'Diskless' }];
    const spare = this.nodes.find((n) => this.status(n) === 'ONLINE' && !members.some((m) => m.node === n.name));
    if (spare && members.length === 2 && members.every((member) => member.pool)) {
      members.push({ node: spare.name, tiebreaker: true, state: 'Diskless' });
    }
    definition.resources = members;
  }
}

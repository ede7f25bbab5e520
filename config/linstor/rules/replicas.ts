// Whether there are nodes and room for the replicas.
import { sum } from '../../../lib/records';
import { count, oneOf } from '../../../lib/wording';
import type { Finding, Rule } from '../../diagnostics/rule';
import type { Linstor, LinstorPool } from '../model';
import { allocationsIn, poolUse } from '../placement';

const tooManyReplicas: Rule<Linstor> = {
  name: 'too-many-replicas',
  severity: 'error',
  why: 'Each replica needs a node of its own. With too few, LINSTOR refuses every disk, and that shows only when the first guest is made.',
  *check({ storages, pools }) {
    for (const { name, pool, replicas, dataNodes, at } of storages.values()) {
      if (!pools.has(pool) || replicas <= dataNodes.length) continue;
      yield {
        at: at.get('replicas'),
        first: pools.get(pool)?.at.get('nodes'),
        message: `\`${name}\` needs ${replicas} replicas, but \`${pool}\` is on ${count(dataNodes.length, 'node')}`,
        help: 'add nodes to the pool, or lower `replicas`',
        missing: 'nodes',
      };
    }
  },
};

const noTiebreaker: Rule<Linstor> = {
  name: 'no-tiebreaker',
  severity: 'warning',
  why: 'Two replicas cannot tell a dead peer from a broken link, so LINSTOR runs them without quorum, and both may take writes that can never be merged. A third satellite decides between them, and needs no disk. A QDevice votes only in Proxmox.',
  *check({ storages }) {
    for (const { name, replicas, dataNodes, nodes, at } of storages.values()) {
      if (replicas !== 2 || dataNodes.length !== 2 || nodes.length > 2) continue;
      yield {
        at: at.get('replicas'),
        message: `\`${name}\` has two replicas and no third satellite to break a tie`,
        help: 'list a third Proxmox node under `diskless`',
        missing: 'diskless',
      };
    }
  },
};

const volumeOffPool: Rule<Linstor> = {
  name: 'volume-off-pool',
  severity: 'error',
  why: "A volume's `node` is to hold a replica, and can do that only in the storage's pool.",
  *check({ volumes, storages }) {
    for (const { name, node, storage, at } of volumes) {
      const nodes = storages.get(storage)?.dataNodes ?? [];
      if (node === undefined || nodes.length === 0 || nodes.includes(node)) continue;
      const message = `\`${node}\` has no pool for \`${name}\` to keep data in`;
      yield { at: at.get('node'), message, help: `name ${oneOf(nodes)}` };
    }
  },
};

const isThin = ({ driver }: LinstorPool): boolean => driver.endsWith('_thin');

function oversized(linstor: Linstor, pool: LinstorPool): Finding[] {
  return allocationsIn(linstor, pool)
    .filter(({ sizeGb }) => sizeGb > (pool.sizeGb ?? Infinity))
    .map(({ label, sizeGb, at }) => ({
      at,
      first: pool.at.get('size_gb'),
      message: `${label} has ${sizeGb} GB, and the pool \`${pool.name}\` only ${pool.sizeGb} GB`,
      help: 'make it smaller, or grow the pool',
    }));
}

/** Finds only what holds however LINSTOR places the replicas. */
function overfull(linstor: Linstor, pool: LinstorPool): Finding[] {
  if (pool.sizeGb === undefined || oversized(linstor, pool).length > 0) return [];
  const uses = pool.nodes.map((node) => poolUse(linstor, pool, node));
  const mean = Math.round(sum(uses.map(({ likelyGb }) => likelyGb))) / uses.length;
  const needed = Math.ceil(Math.max(mean, ...uses.map(({ sureGb }) => sureGb)));
  const message = `disks and volumes need ${needed} GB of \`${pool.name}\` on a node, and it has ${pool.sizeGb} GB`;
  const help = 'grow the pool, or move something to another storage';
  return needed > pool.sizeGb ? [{ at: pool.at.get('size_gb'), message, help }] : [];
}

const poolFull: Rule<Linstor> = {
  name: 'linstor-pool-full',
  severity: 'error',
  why: 'A replica must fit into the pool of one node, and in a thick pool all of them must fit together. Otherwise the deploy stops halfway.',
  check: (linstor) =>
    [...linstor.pools.values()].flatMap((pool) => [
      ...oversized(linstor, pool),
      ...(isThin(pool) ? [] : overfull(linstor, pool)),
    ]),
};

const poolOvercommitted: Rule<Linstor> = {
  name: 'linstor-pool-overcommitted',
  severity: 'warning',
  why: 'A thin pool takes more than it holds. When it fills, it fills on every replica at once, and writes fail in all its guests.',
  check: (linstor) => [...linstor.pools.values()].filter(isThin).flatMap((pool) => overfull(linstor, pool)),
};

export const replicaRules = [tooManyReplicas, noTiebreaker, volumeOffPool, poolFull, poolOvercommitted];

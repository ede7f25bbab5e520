import type { Plan, Values } from '../../../clients/engine/formats';
import { instancesIn } from '../../../clients/engine/state';
import type { HetznerProject } from '../../../clients/hetzner';
import { type PoolSize, poolSizesOf } from '../../../config/kubernetes/records';
import { SiteformError } from '../../../lib/errors';
import { sum } from '../../../lib/records';
import type { Range } from '../../review/cost';
import type { Judgement, Scene } from '../platform';
import { kinds } from './kinds';
import type { Possession } from './ownership';
import { Prices, type Pricing } from './prices';

interface Billed {
  readonly address: string;
  readonly before?: Values | null;
  readonly after?: Values | null;
}

/** The site's cost before and after a plan, or else a warning. */
export async function costOf(
  project: HetznerProject,
  plan: Plan,
  possessions: readonly Possession[],
  scene: Scene,
): Promise<Pick<Judgement, 'cost' | 'warnings'>> {
  const billed = billedIn(plan, possessions, scene);
  const recorded = (scene.state.outputs?.autoscaled_pools?.value ?? {}) as Record<string, PoolSize>;
  const planned = scene.command === 'down' ? {} : scene.only ? recorded : poolSizesOf(scene.site);
  try {
    const pricing = await project.pricing<Pricing>();
    const prices = new Prices(pricing);
    const [before, after] = [totalOf(billed, 'before', recorded, prices), totalOf(billed, 'after', planned, prices)];
    return { cost: { currency: pricing.currency, before, after } };
  } catch (error) {
    if (!(error instanceof SiteformError)) throw error;
    return { warnings: [`The monthly cost is unknown: ${error.message}.`] };
  }
}

/** A plan of some machines has nothing on the others, which stay as the state has them. */
function billedIn(
  { resource_changes: planned = [] }: Plan,
  possessions: readonly Possession[],
  { state }: Scene,
): Billed[] {
  const known = new Set(planned.flatMap(({ address, previous_address }) => [address, previous_address]));
  const instances = instancesIn(state);
  const others = possessions.filter(({ address, live }) => live && !known.has(address));
  return [
    ...planned.map(({ address, change }) => ({ address, before: change.before, after: change.after })),
    ...others.map(({ address }) => {
      const values = instances.get(address)?.attributes;
      return { address, before: values, after: values };
    }),
  ];
}

function totalOf(
  billed: readonly Billed[],
  side: 'before' | 'after',
  pools: Record<string, PoolSize>,
  prices: Prices,
): Range {
  const fixed = billed.map(({ address, [side]: values }) => {
    const kind = kinds.find(({ type }) => address.startsWith(`${type}.`));
    return (values && kind?.price?.(values, prices)) ?? 0;
  });
  const at = (size: 'min' | 'max'): number => {
    const scaled = Object.values(pools).map(
      (pool) => pool[size] * prices.server(pool.server_type, pool.location, { hasIpv4: pool.public_ipv4 }),
    );
    return Math.round(sum([...fixed, ...scaled]) * 100) / 100;
  };
  return { min: at('min'), max: at('max') };
}

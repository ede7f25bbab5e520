import { groupBy, sum } from '../../lib/records';
import type { Machine } from '../machines/model';
import type { LlamaCpp, ModelServer, PinnedGpu } from './model';

/** For each server on each card: the CUDA context and the compute buffers. It is llama-server's own margin. */
export const OVERHEAD_MB = 1024;

/** Relative to f16. A quantized block of 32 values has two more bytes for its scale. */
export const CACHE_SCALE = { f16: 1, q8_0: 34 / 64, q4_0: 18 / 64 } as const;

/** What one server needs of one card. */
export interface Claim {
  readonly server: ModelServer;
  readonly machine: Machine;
  readonly gpu: PinnedGpu;
  /** The card's part of the model, from 0 to 1. */
  readonly fraction: number;
  readonly weightsMb: number;
  readonly cacheMb: number;
  readonly totalMb: number;
}

export interface CardLoad {
  readonly machine: Machine;
  readonly gpu: PinnedGpu;
  readonly claims: readonly Claim[];
  readonly totalMb: number;
}

/** The memory that the servers need on each pinned card. What a model does not declare counts as nothing. */
export function cardLoads({ instances }: LlamaCpp): CardLoad[] {
  const all = instances.flatMap(({ server, machine, gpus }) =>
    gpus.map((gpu): Claim => {
      const { model, context, parallel, cacheType } = server;
      const fraction = gpu.share / sum(gpus.map(({ share }) => share));
      const weightsMb = Math.ceil((model.sizeMb ?? 0) * fraction);
      const cacheKb = (model.kvKbPerToken ?? 0) * context * parallel * CACHE_SCALE[cacheType];
      const cacheMb = Math.ceil((cacheKb * fraction) / 1024);
      return { server, machine, gpu, fraction, weightsMb, cacheMb, totalMb: weightsMb + cacheMb + OVERHEAD_MB };
    }),
  );
  return [...groupBy(all, ({ machine, gpu }) => `${machine.name} ${gpu.slot}`).values()].flatMap((claims) =>
    claims
      .slice(0, 1)
      .map(({ machine, gpu }) => ({ machine, gpu, claims, totalMb: sum(claims.map((c) => c.totalMb)) })),
  );
}

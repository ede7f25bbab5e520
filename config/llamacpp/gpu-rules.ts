import { allOf, oneOf } from '../../lib/wording';
import type { Rule } from '../diagnostics/rule';
import { gpuMachines, gpusOf } from '../nvidia/model';
import { NO_SUCH_GPU, unmatchedGpus } from '../nvidia/rules';
import { CACHE_SCALE, cardLoads, type Claim, OVERHEAD_MB } from './memory';
import type { LlamaCpp } from './model';

const noSuchGpu: Rule<LlamaCpp> = {
  ...NO_SUCH_GPU,
  *check({ servers, instances }) {
    for (const server of servers.filter(({ machines }) => machines.length > 0)) {
      const { gpus: patterns = [], machines, at } = server;
      const entries = patterns.map((pattern, index) => ({ pattern, at: at.get('gpus', index) }));
      const unmatched = unmatchedGpus(entries, machines, oneOf(machines.map(({ name }) => name)));
      yield* unmatched;
      const bare = instances.filter((each) => each.server === server && each.gpus.length === 0);
      if (patterns.length === 0 || unmatched.length > 0 || bare.length === 0) continue;
      yield {
        at: at.get('gpus'),
        message: `\`${server.name}\` finds none of its cards on ${allOf(bare.map(({ machine }) => machine.name))}`,
        help: 'list a card of each of its machines, or take that machine out of `machines`',
        missing: patterns[0],
      };
    }
  },
};

const gpusUnused: Rule<LlamaCpp> = {
  name: 'server-without-gpus',
  severity: 'warning',
  why: 'A server without `gpus` runs on the CPU, many times slower, even on a machine that has cards.',
  *check({ servers }) {
    for (const { name, gpus, machines, at } of servers) {
      const [card] = machines.flatMap(gpusOf);
      if (gpus || !card) continue;
      yield {
        at,
        message: `\`${name}\` will run on the CPU, although it could have \`${card.mapping.name}\``,
        help: 'list its cards under `gpus`, or write `gpus: []` if the CPU is meant',
        missing: 'gpus',
      };
    }
  },
};

const scheduledAndPinned: Rule<LlamaCpp> = {
  name: 'gpu-scheduled-and-pinned',
  severity: 'error',
  why: 'Kubernetes does not see that a server has pinned a card, and would hand the same card to another pod.',
  *check({ instances }, site) {
    for (const { machine, scheduled, member } of gpuMachines(site)) {
      for (const { server, gpus } of instances.filter((each) => each.machine === machine)) {
        for (const { mapping, pinnedAt } of gpus.filter((gpu) => scheduled.some(({ slot }) => slot === gpu.slot))) {
          yield {
            at: pinnedAt,
            first: member?.cluster.at.get('scheduled_gpus'),
            message: `\`${server.name}\` pins \`${mapping.name}\`, which Kubernetes also hands out`,
            help: 'take the card out of `scheduled_gpus` in k3s.yaml, or pin another',
          };
        }
      }
    }
  },
};

const badTensorSplit: Rule<LlamaCpp> = {
  name: 'bad-tensor-split',
  severity: 'error',
  why: '`tensor_split` gives one share to each card. A card without one would get none of the model.',
  *check({ servers, instances }) {
    for (const { name, tensorSplit: shares, gpus: patterns = [], at } of servers) {
      const matched = instances.filter(({ server, gpus }) => server.name === name && (gpus.length > 0 || !patterns[0]));
      const odd = shares && matched.find(({ gpus }) => gpus.length !== shares.length);
      if (!odd) continue;
      yield {
        at: at.get('tensor_split'),
        message: `\`${name}\` has ${shares.length} shares, but on \`${odd.machine.name}\` its cards number ${odd.gpus.length}`,
        help: 'give one share for each card, or leave `tensor_split` out to share by their memory',
      };
    }
  },
};

function arithmetic({ server, fraction, weightsMb, cacheMb, totalMb }: Claim): string {
  const { name, model, context, parallel, cacheType } = server;
  const factors = [`${model.kvKbPerToken} KB`, `${context} tokens`, `${parallel} parallel`];
  if (cacheType !== 'f16') factors.push(`${CACHE_SCALE[cacheType].toFixed(2)} for ${cacheType}`);
  if (fraction < 1) factors.push(`its share of ${fraction.toFixed(2)}`);
  const cache = cacheMb > 0 ? ` + ${cacheMb} KV cache (${factors.join(' x ')})` : '';
  return `\`${name}\` ${totalMb} = ${weightsMb} weights${cache} + ${OVERHEAD_MB} overhead`;
}

const gpuMemory: Rule<LlamaCpp> = {
  name: 'gpu-out-of-memory',
  severity: 'error',
  why: `A server keeps its weights, its KV cache and about ${OVERHEAD_MB} MB of buffers on the card, and exits if they do not fit. It would find that out after the download, with the old server stopped.`,
  *check(llamacpp) {
    for (const { machine, gpu, claims, totalMb } of cardLoads(llamacpp)) {
      if (gpu.vramMb === undefined || totalMb <= gpu.vramMb) continue;
      const largest = claims.reduce((a, b) => (b.totalMb > a.totalMb ? b : a));
      const card = `\`${gpu.mapping.name}\` in \`${machine.name}\``;
      yield {
        at: largest.gpu.pinnedAt,
        message: `${card} has ${gpu.vramMb} MB, and its servers need ${totalMb} MB: ${claims.map(arithmetic).join('; ')}`,
        help: 'lower `context` or `parallel`, set `cache_type: q8_0`, take a smaller model or add a card; if the card has more, set `vram_mb` in its mapping',
        missing: 'vram_mb',
      };
    }
  },
};

export const gpuRules = [noSuchGpu, gpusUnused, scheduledAndPinned, badTensorSplit, gpuMemory];

import { byName, camelKeys, type CamelKeys, type Declared, declared, type Parsed } from '../format/file';
import type { Machine } from '../machines/model';
import { matches } from '../machines/selection';
import type { ServiceContext } from '../model';
import { driverFor, type Gpu, gpusOf } from '../nvidia/model';
import type { Place } from '../yaml/tree';
import { type ModelFile, modelFiles } from './model-files';
import type { LlamaCppFile, ModelSettings, ServerSettings } from './schema';

export interface ModelServer extends Declared, Omit<CamelKeys<ServerSettings>, 'machines' | 'model'> {
  readonly build: string;
  readonly machines: readonly Machine[];
  readonly model: CamelKeys<ModelSettings> & { readonly files: readonly ModelFile[] };
}

/** A card that a server takes. */
export interface PinnedGpu extends Gpu {
  /** The entry of the server's `gpus` that selects it. */
  readonly pinnedAt: Place;
  /** Its part of the model, relative to the other cards' parts. */
  readonly share: number;
}

/** One server on one machine. */
export interface Instance {
  readonly server: ModelServer;
  readonly machine: Machine;
  /** They become CUDA0, CUDA1 and so on. */
  readonly gpus: readonly PinnedGpu[];
  readonly image: string;
}

export interface LlamaCpp {
  readonly at: Place;
  readonly timeoutS: number;
  readonly servers: readonly ModelServer[];
  readonly instances: readonly Instance[];
  /** Those that run a server. */
  readonly machines: readonly Machine[];
}

export function resolveLlamaCpp({ value: file, at }: Parsed<LlamaCppFile>, context: ServiceContext): LlamaCpp {
  const servers = declared(file.servers, at.get('servers')).map((server) => ({
    ...camelKeys(server),
    build: server.build ?? file.build,
    machines: context.machines.select(server.machines, server.at.get('machines')),
    model: { ...camelKeys(server.model), files: modelFiles(server.model, file.hf_endpoint) },
  }));
  const instances = servers.flatMap((server) =>
    server.machines.map((machine) => {
      const gpus = pin(server, machine);
      const image = server.image ?? `${file.image_repository}:${imageVariant(machine, gpus)}-${server.build}`;
      return { server, machine, gpus, image };
    }),
  );
  const machines = [...new Set(instances.map(({ machine }) => machine))].sort(byName);
  return { at, timeoutS: file.timeout_s, servers, instances, machines };
}

function pin({ gpus: patterns = [], tensorSplit, at }: ModelServer, machine: Machine): PinnedGpu[] {
  const chosen = gpusOf(machine)
    .map((gpu) => ({ gpu, entry: patterns.findIndex((pattern) => matches(pattern, gpu.mapping.name)) }))
    .filter(({ entry }) => entry >= 0)
    .sort((a, b) => a.entry - b.entry);
  const sized = chosen.every(({ gpu }) => gpu.vramMb);
  return chosen.map(({ gpu, entry }, index) => ({
    ...gpu,
    pinnedAt: at.get('gpus', entry),
    share: tensorSplit?.[index] ?? ((sized && gpu.vramMb) || 1),
  }));
}

/** The machine's driver decides, since CUDA 13 has no code for the cards that keep a machine on branch 580. */
function imageVariant(machine: Machine, pinned: readonly Gpu[]): string {
  if (pinned.length === 0) return 'server';
  return driverFor(gpusOf(machine))?.cuda === 13 ? 'server-cuda13' : 'server-cuda';
}

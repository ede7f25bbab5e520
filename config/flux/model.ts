import type { Place } from '../yaml/tree';
import { type GitSource, resolveGit } from './git';
import type { FluxSettings } from './schema';

export interface Flux extends GitSource {
  readonly version: string;
  readonly path: string;
  readonly interval: string;
  readonly prune: boolean;
  /** The name of a secret. */
  readonly sopsAgeKey?: string;
  readonly mirror?: string;
  readonly sha256?: string;
}

export function resolveFlux(value: FluxSettings, at: Place): Flux {
  const { version, path, interval, prune, sha256 } = value;
  const mirror = value.mirror?.replace(/\/+$/, '');
  return {
    ...resolveGit(value, at),
    version,
    path,
    interval,
    prune,
    mirror,
    sha256,
    sopsAgeKey: value.sops_age_key?.secret,
  };
}

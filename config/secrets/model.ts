import type { PlatformContext } from '../model';
import type { Place } from '../yaml/tree';
import { readSopsFile, type SopsFile } from './sops-file';

/** A site's `secrets.sops.yaml`. */
export interface SecretsFile extends SopsFile {
  /** The first entry that no variable could hold. The file is then another program's, and siteform takes nothing from it. */
  readonly nested?: Place;
  /** The names of the variables that it gives. */
  readonly variables: readonly string[];
}

export function resolveSecretsFile(readFile: PlatformContext['readFile']): SecretsFile | undefined {
  for (const path of ['secrets.sops.yaml', 'secrets.sops.yml']) {
    const source = readFile(path);
    if (!source) continue;
    const file = readSopsFile(path, source);
    const nested = [...file.entries.values()].find(({ node }) => node.kind !== 'scalar');
    return { ...file, nested, variables: nested ? [] : [...file.entries.keys()] };
  }
  return undefined;
}

// A machine configuration as the keys that it sets, and what Talos does when they change.
import { isDeepStrictEqual } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { MAIN_KIND } from '../../../config/talos/names';
import { isPlain } from '../../../lib/records';

/** Where a value stands. */
export interface Key {
  readonly kind: string;
  /** Tells documents of one kind apart. */
  readonly name?: string;
  /** A number is a position in a list of maps. Any other list is one value. */
  readonly path: readonly (string | number)[];
}

/** A value that is absent was, or becomes, unset. */
export interface Edit extends Key {
  /** Such as `machine.env.HTTP_PROXY` or `UserVolumeConfig/data.provisioning.minSize`. */
  readonly label: string;
  readonly before?: unknown;
  readonly after?: unknown;
}

/** By label. */
export type Configuration = ReadonlyMap<string, Key & { readonly value: unknown }>;

/** What Talos changes on a running node, beside `debug`, `cluster` and all other documents. See its `CanApplyImmediate`. */
const LIVE = [
  ...['acceptedCAs', 'ca', 'certSANs', 'controlPlane', 'install', 'kernel', 'kubelet', 'logging', 'network'],
  ...[
    'nodeAnnotations',
    'nodeLabels',
    'nodeTaints',
    'pods',
    'registries',
    'seccompProfiles',
    'sysctls',
    'sysfs',
    'time',
  ],
  ...['features.hostDNS', 'features.imageCache', 'features.kubePrism', 'features.kubernetesTalosAPIAccess'],
  'features.nodeAddressSortAlgorithm',
].map((key) => `machine.${key}`);

export function parseConfiguration(text: string): Configuration {
  const keys = new Map<string, Key & { value: unknown }>();
  for (const document of parseAllDocuments(text)) {
    const { apiVersion: _, kind = MAIN_KIND, name, ...content } = document.toJS() ?? {};
    const title = kind === MAIN_KIND ? [] : [[kind, name ?? []].flat().join('/')];
    const visit = (path: Key['path'], value: unknown): void => {
      if (isPlain(value)) for (const [key, child] of Object.entries(value)) visit([...path, key], child);
      else if (Array.isArray(value) && value.every(isPlain)) value.forEach((item, at) => visit([...path, at], item));
      else if (value !== null) keys.set([...title, ...path].join('.'), { kind, name, path, value });
    };
    visit([], content);
    // Some documents say all by being there.
    if (title.length > 0 && Object.keys(content).length === 0) visit([], true);
  }
  return keys;
}

export function editsBetween(before: Configuration, after: Configuration): Edit[] {
  return [...new Map([...after, ...before])]
    .map(([label, { kind, name, path }]) => ({
      ...{ kind, name, path, label },
      before: before.get(label)?.value,
      after: after.get(label)?.value,
    }))
    .filter((edit) => !isDeepStrictEqual(edit.before, edit.after));
}

/** Whether it is at one of these labels, or below. */
export function isAt({ label }: Pick<Edit, 'label'>, ...places: readonly string[]): boolean {
  return places.some((place) => `${label}.`.startsWith(`${place}.`));
}

export function needsReboot(edit: Edit): boolean {
  return edit.kind === MAIN_KIND && !isAt(edit, 'debug', 'cluster', ...LIVE);
}

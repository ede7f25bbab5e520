// Keys, kinds of document and extensions that Talos or its image factory does not know.
import { minorOf } from '../../../lib/versions';
import { didYouMean, nearest } from '../../../lib/wording';
import type { Finding, Rule } from '../../diagnostics/rule';
import type { Span } from '../../yaml/source';
import { isNull, type Place } from '../../yaml/tree';
import { IMAGE_FACTORY } from '../image';
import type { TalosCluster } from '../model';
import { isListed, keysAt, MAIN_KIND, officialExtensions } from '../names';
import { NVIDIA_DRIVER, NVIDIA_TOOLKIT } from '../nvidia';
import { allPatches, kindOf, targetOf } from '../settings';
import { BAD_PATCH } from './patches';

/** What the lists have against a name. It is `certain` if no later release can have changed that. */
type Stray = Finding & { readonly certain?: boolean };

/** Where a key that is indented one level too little or too much would be right. */
function homeOf(key: string, path: string): string | undefined {
  const children = [...(keysAt(path)?.keys() ?? [])].map((child) => `${path}.${child}`);
  return [path.replace(/\.[^.]*$/, ''), ...children].find((other) => keysAt(other)?.has(key));
}

function shown(path: string): string {
  return path === MAIN_KIND ? 'a configuration' : `\`${path.replace(`${MAIN_KIND}.`, '')}\``;
}

function strayKey(key: string, path: string, at: Span, version: string): Stray | undefined {
  if (key === '$$patch') {
    const help = 'write `$patch`: only talhelper needs the `$` doubled';
    return { at, message: 'Talos does not know `$$patch`', help, certain: true };
  }
  const known = keysAt(path);
  const since = known?.get(key);
  if (!known || key === '$patch' || (since !== undefined && since <= minorOf(version))) return undefined;
  if (since) {
    const message = `\`${key}\` came with Talos v1.${since}, and the nodes run ${version}`;
    return { at, message, help: 'upgrade them first' };
  }

  const home = path && homeOf(key, path);
  const advice = didYouMean(key, known.keys()) ?? 'look it up in the configuration reference of your Talos';
  const message = path ? `${shown(path)} has no key \`${key}\`` : `Talos has no document of the kind \`${key}\``;
  return { at, message, help: home ? `check the indentation: it belongs in ${shown(home)}` : advice };
}

function* straysIn(at: Place, path: string, version: string): Iterable<Stray> {
  for (const item of at.items) yield* straysIn(item, path, version);
  for (const [key, value] of at.entries) {
    const stray = strayKey(key, path, value.key, version);
    // An empty key that is only too new is dropped before the node sees it.
    if (!stray) yield* straysIn(value, `${path}.${keysAt(path) ? key : '*'}`, version);
    else if (!isNull(value.node) || !keysAt(path)?.has(key)) yield stray;
  }
}

function straysInOperation(operation: Place, version: string): Iterable<Stray> {
  let path = MAIN_KIND;
  for (const key of targetOf(operation)) {
    const stray = strayKey(key, path, operation.get('path'), version);
    if (stray) return [stray];
    path += `.${keysAt(path) ? key : '*'}`;
  }
  return operation.has('value') ? straysIn(operation.get('value'), path, version) : [];
}

function straysInDocument(document: Place, version: string): Stray[] {
  if (document.node.kind === 'list') return document.items.flatMap((each) => [...straysInOperation(each, version)]);
  const kind = kindOf(document);
  // Its form has a finding of its own.
  if (document.has('kind') !== document.has('apiVersion')) return [];
  if (kind === 'HostnameConfig' && minorOf(version) < 12) return [];
  const stray = strayKey(kind, '', document.get('kind'), version);
  return stray ? [stray] : [...straysIn(document, kind, version)];
}

/** A refusal where the lists cover the nodes' Talos, and otherwise a doubt. */
function straysOf(cluster: TalosCluster, severity: 'error' | 'warning'): Finding[] {
  return cluster.groups.flatMap((group) =>
    allPatches(group).flatMap(({ documents, at: first }) =>
      documents
        .flatMap((document) => straysInDocument(document, group.talosVersion))
        .filter(({ certain }) => (certain ?? isListed(group.talosVersion)) === (severity === 'error'))
        .map((stray) => ({ ...stray, first })),
    ),
  );
}

const unlistedKey: Rule<TalosCluster> = {
  name: 'unknown-patch-key',
  severity: 'warning',
  why: "Talos refuses a patch with a key that it does not know. The nodes' release is newer than siteform's list, so the key may only be new.",
  check: (cluster) => straysOf(cluster, 'warning'),
};

/** The publisher is the same in all of them, and would make any name seem near. */
function extensionAdvice(name: string, official: readonly string[]): string {
  const short = (full: string): string => full.replace(/.*\//, '');
  const meant = nearest(short(name), official.map(short));
  return meant ? `did you mean \`siderolabs/${meant}\`?` : `look it up at ${IMAGE_FACTORY}`;
}

const unknownExtension: Rule<TalosCluster> = {
  name: 'unknown-extension',
  severity: 'warning',
  why: "The image factory takes any name, and fails only when the image is downloaded. This one is misspelt, or newer than siteform's list.",
  *check({ groups }, { talos }) {
    if (talos?.imageFactoryUrl.replace(/\/+$/, '') !== IMAGE_FACTORY) return;
    const official = officialExtensions();
    for (const { at, talosVersion, extensions = [] } of groups.filter(({ schematicId }) => !schematicId)) {
      for (const [index, name] of extensions.entries()) {
        // The factory takes these without their branch, too.
        const since = NVIDIA_DRIVER.test(name) || NVIDIA_TOOLKIT.test(name) ? 0 : official.get(name);
        if (since !== undefined && since <= minorOf(talosVersion)) continue;
        yield {
          at: at.get('extensions', index),
          message: `siteform knows no extension \`${name}\` for Talos ${talosVersion}`,
          help: since ? `it came with v1.${since}` : extensionAdvice(name, [...official.keys()]),
        };
      }
    }
  },
};

export const nameRules: readonly Rule<TalosCluster>[] = [
  { ...BAD_PATCH, check: (cluster) => straysOf(cluster, 'error') },
  unlistedKey,
  unknownExtension,
];

import type { Rule } from '../diagnostics/rule';
import type { Site } from '../model';
import type { Place } from '../yaml/tree';

/** A value that tells one site from another, and what two sites that share it would do. */
type Mark = readonly [at: Place, harm: string, help: string];

function* marksOf({ proxmox, hetzner, talos }: Site): Iterable<Mark> {
  const own = 'give this site its own, or `null`';
  if (proxmox?.cluster.at.has('owner_tag'))
    yield [proxmox.cluster.at.get('owner_tag'), "claim each other's guests", own];
  if (hetzner?.at.has('labels', 'site')) yield [hetzner.at.get('labels', 'site'), "claim each other's servers", own];
  for (const { at, keys } of talos?.clusters ?? []) {
    if (keys) yield [at.get('keys'), 'have clusters with the same keys, whose nodes would find each other', own];
  }
}

function* snapshotPlacesOf({ talos, k3s }: Site): Iterable<Mark> {
  for (const { at } of [...(talos?.clusters ?? []), ...(k3s?.clusters ?? [])]) {
    if (!at.has('snapshots', 's3', 'bucket')) continue;
    const s3 = at.get('snapshots', 's3');
    if (['endpoint', 'folder'].some((key) => s3.has(key) && !isInherited(s3.get(key)))) continue;
    const help = 'give this site a `folder` of its own, or set `snapshots: null`';
    yield [s3.get('bucket'), "prune and restore each other's snapshots", help];
  }
}

function isInherited({ source }: Place): boolean {
  return source.name.includes('/');
}

export const inheritedIdentity: Rule = {
  name: 'inherited-identity',
  severity: 'error',
  why: "A few values say whose a thing is. A site that took them over by `extends` would treat the other site's things as its own.",
  *check(site) {
    for (const [at, harm, help] of [...marksOf(site), ...snapshotPlacesOf(site)]) {
      if (isInherited(at)) yield { at, message: `\`${site.name}\` inherits this, so two sites would ${harm}`, help };
    }
  },
};

import type { LiveCluster } from '../../clients/proxmox/cluster';
import type { Finding, RuleInfo } from '../../config/diagnostics/rule';
import type { Site } from '../../config/model';
import type { Guest, Proxmox } from '../../config/proxmox/model';
import { nearest, oneOf } from '../../lib/wording';

/** A rule that holds a site against what an API says. */
export interface LiveRule<Subject> extends RuleInfo {
  check(subject: Subject): AsyncIterable<Finding>;
}

export interface ProxmoxSubject {
  readonly site: Site;
  readonly proxmox: Proxmox;
  readonly live: LiveCluster;
  /** The guests that a deploy is about to make anew, although they exist. */
  readonly remade?: readonly Guest[];
}

export type ClusterRule = LiveRule<ProxmoxSubject>;

/** Advice for a name that the API does not know. */
export function suggestion(name: string, known: readonly string[], otherwise: string): string {
  const meant = nearest(name, known);
  if (meant) return `did you mean \`${meant}\`? If not, ${otherwise}`;
  return known.length > 0 && known.length <= 8 ? `${otherwise}, or choose ${oneOf(known)}` : otherwise;
}

export const DOES_NOT_EXIST: RuleInfo = {
  name: 'does-not-exist',
  severity: 'error',
  why: 'siteform creates nothing that the site adopts or calls existing, and no pool of disks. If it is gone, no plan can be made.',
};

export const NOT_CHECKED: RuleInfo = {
  name: 'not-checked',
  severity: 'warning',
  why: 'Proxmox shows some things only to holders of privileges that a deploy does not need. Silence must not pass for a good result.',
};

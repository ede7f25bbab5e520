// The autoscaler knows its servers by one label, the name of their group. So that name carries all that siteform must know.
import { digest } from '../../lib/digest';
import type { AutoscaledPool, Hetzner } from '../hetzner/model';
import { matches } from '../machines/selection';

export const GROUP_LABEL = 'hcloud/node-group';

/** An autoscaled pool in its cluster. */
export interface NodePool<Node = unknown> extends AutoscaledPool {
  /** `<prefix><pool>-<site's mark><revision>`. A server of another revision is outdated. */
  readonly group: string;
  /** What each of its nodes is like. */
  readonly node: Node;
}

export function poolsListed(patterns: readonly string[], hetzner: Hetzner | undefined): AutoscaledPool[] {
  return (
    hetzner?.autoscaled.filter(({ template }) => patterns.some((pattern) => matches(pattern, template.name))) ?? []
  );
}

function markOf({ labels }: Hetzner): string {
  return digest(labels.site).slice(0, 6);
}

/**
 * `makeup` is what the site says of the pool's nodes. It must hold nothing of siteform's own making, and its form must
 * never change, or an upgrade of siteform would replace them.
 */
export function groupOf({ name, template }: AutoscaledPool, hetzner: Hetzner | undefined, makeup: unknown): string {
  const { serverType, location, subnet, image, imageSelector, publicIpv4, publicIpv6, placementGroup, gateway } =
    template;
  const server = [serverType, location, subnet, image, imageSelector, publicIpv4, publicIpv6, placementGroup, gateway];
  const suffix = (hetzner ? markOf(hetzner) : '') + digest([server, makeup]).slice(0, 6);
  return `${hetzner?.prefix ?? ''}${name}-${suffix}`.replaceAll('.', '-').toLowerCase();
}

/** Whether a group is one that this site has named, in any revision. */
export function bearsMark(group: string, hetzner: Hetzner): boolean {
  return new RegExp(`-${markOf(hetzner)}[0-9a-f]{6}$`).test(group);
}

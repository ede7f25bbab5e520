// From what a site admits to Proxmox's rules. The provider owns a whole list or none, so `up` writes the site's own.
import type { LiveFirewall, LiveRule } from '../../../../clients/proxmox/firewall';
import { type Admission, rangesOf } from '../../../../config/proxmox/admissions';
import { ownerIn, ownerNote } from '../../../../config/proxmox/spec/guest';
import { groupBy } from '../../../../lib/records';

export type Rule = Omit<LiveRule, 'pos' | 'digest'>;

const LONGEST_SOURCE = 512;

/** It does nothing. Proxmox has no other place to note that the switch is siteform's to turn off again. */
export const MARKER: Rule = {
  type: 'in',
  action: 'ACCEPT',
  enable: 0,
  source: '127.0.0.1',
  comment: 'siteform turned this firewall on, and turns it off with its last rule.',
};

export function rulesOf(admissions: readonly Admission[], ownerTag: string): Rule[] {
  return admissions.flatMap((admission) => {
    const { name, protocol, port } = admission;
    // Proxmox takes one family in a rule.
    return [...groupBy(rangesOf(admission), (range) => (range.includes(':') ? '6' : '4'))].flatMap(([family, ranges]) =>
      listsOf(ranges).map((source) => ({
        type: 'in',
        action: 'ACCEPT',
        enable: 1,
        proto: protocol === 'icmp' && family === '6' ? 'ipv6-icmp' : protocol,
        dport: port?.replaceAll('-', ':'),
        source,
        comment: `${name}. ${ownerNote(ownerTag)}`,
      })),
    );
  });
}

function listsOf(ranges: readonly string[]): string[] {
  const lists: string[] = [];
  for (const range of ranges) {
    const longer = `${lists.at(-1)},${range}`;
    if (lists.length > 0 && longer.length <= LONGEST_SOURCE) lists[lists.length - 1] = longer;
    else lists.push(range);
  }
  return lists;
}

/** With every setting that may have been added by hand. */
function keyOf(rule: Rule): string {
  const ignored = ['pos', 'digest', 'ipversion', 'log'];
  const settings = Object.entries({ enable: 0, ...rule }).filter(
    ([key, value]) => value !== undefined && !ignored.includes(key),
  );
  return settings
    .map((setting) => setting.join('='))
    .sort()
    .join();
}

export interface Difference {
  readonly added: readonly Rule[];
  /** The site's own rules that are no longer wanted, and then the marker. */
  readonly removed: readonly LiveRule[];
  readonly turn?: 'on' | 'off';
}

/** With no rules wanted, the firewall goes back to how the site found it. */
export function differenceOf(
  wanted: readonly Rule[] | undefined,
  { rules, isOn }: LiveFirewall,
  ownerTag: string,
): Difference {
  const own = rules.filter(({ comment }) => ownerIn(comment) === ownerTag);
  const markers = rules.filter(({ comment }) => comment === MARKER.comment);
  if (!wanted) {
    const isLast = markers.length > 0 && rules.every((rule) => own.includes(rule) || !ownerIn(rule.comment));
    return { added: [], removed: [...own, ...(isLast ? markers : [])], turn: isLast && isOn ? 'off' : undefined };
  }
  const [wantedKeys, ownKeys] = [wanted.map(keyOf), own.map(keyOf)];
  return {
    added: [
      ...wanted.filter((rule) => !ownKeys.includes(keyOf(rule))),
      ...(isOn || markers.length > 0 ? [] : [MARKER]),
    ],
    removed: own.filter((rule, index) => !wantedKeys.includes(keyOf(rule)) || ownKeys.indexOf(keyOf(rule)) < index),
    turn: isOn ? undefined : 'on',
  };
}

export function nameOfRule({ comment = '' }: Rule): string {
  return comment.replace(/\. Managed by .*/, '');
}

export function inWords(rules: readonly Rule[]): string | undefined {
  const each = rules.map(({ proto = 'all', dport, source }) =>
    [proto, dport?.replaceAll(':', '-') ?? [], 'from', source].flat().join(' '),
  );
  return each.join('; ') || undefined;
}

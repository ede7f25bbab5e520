import type { Guest } from '../model';
import { PARTS } from '../spec/adoption';
import { BOOT_SOURCES } from '../spec/vm';
import type { ProxmoxRule } from './rule';

/** These concern the making of a guest, or refuse what Proxmox tolerates in one that exists. */
const NOT_FOR_ADOPTED = ['no-boot-source', 'unknown-boot-device', 'unsupported-disk-option', 'needs-root'];

/** The same rule, passing over the adopted guests that it does not concern. */
export function mindingAdoption(rule: ProxmoxRule): ProxmoxRule {
  const isGap = rule.name === 'slot-gap';
  if (!isGap && !NOT_FOR_ADOPTED.includes(rule.name)) return rule;
  const concerned = <T extends Guest>(guests: readonly T[]): T[] =>
    guests.filter(({ adopt }) => !(isGap ? adopt?.readOnly : adopt));
  return {
    ...rule,
    check: ({ vms, containers, guests, ...rest }, site) =>
      rule.check({ ...rest, vms: concerned(vms), containers: concerned(containers), guests: concerned(guests) }, site),
  };
}

export const ignoredSetting: ProxmoxRule = {
  name: 'ignored-setting',
  severity: 'warning',
  why: 'An adopted guest is not made from anything, and keeps each part that `adopt.ignore` lists. A Talos node boots Talos. A key that says otherwise has no effect.',
  *check({ guests, vms, at: file }) {
    for (const { name, at } of vms.filter(({ boot }) => boot.kind === 'talos')) {
      // A default is meant for the other VMs, and a key of its own is an error. What is left came through an anchor.
      const isMerged = (key: string): boolean =>
        at.has(key) && !at.hasOwn(key) && at.get(key).node !== file.get('defaults', 'vms', key).node;
      for (const key of BOOT_SOURCES.filter(isMerged)) {
        const message = `\`${name}\` boots Talos, so the \`${key}\` that it takes from an anchor has no effect`;
        yield { at: at.key, first: at.get(key), message, help: `give it an anchor without \`${key}\`` };
      }
    }
    for (const { name, adopt, at } of guests) {
      for (const key of BOOT_SOURCES.filter((key) => adopt && at.hasOwn(key))) {
        const message = `\`${name}\` is adopted, so its \`${key}\` has no effect`;
        yield { at: at.get(key).key, message, help: 'remove it' };
      }
      for (const [index, part] of adopt?.ignore?.entries() ?? []) {
        for (const key of PARTS[part].filter((key) => at.hasOwn(key))) {
          yield {
            at: at.get(key).key,
            first: at.get('adopt', 'ignore', index),
            message: `\`${key}\` has no effect while \`${name}\` ignores \`${part}\``,
            help: `change it in Proxmox, or describe that part in full and take \`${part}\` out of \`adopt.ignore\``,
          };
        }
      }
    }
  },
};

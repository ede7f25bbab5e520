import { nearest } from '../../lib/wording';
import type { Rule } from '../diagnostics/rule';
import type { Declared } from '../format/file';
import type { Site } from '../model';
import type { Place } from '../yaml/tree';
import type { Ssh } from './schema';

type Target = Declared & { readonly ssh: Ssh };

function targetsOf({ proxmox, machines }: Site): Map<string, Target> {
  return new Map<string, Target>([...(proxmox?.nodes ?? []), ...machines]);
}

function jumpPlace({ at }: Target, { settings }: Site): Place {
  return (at.has('ssh', 'jump') ? at : settings.at).get('ssh', 'jump');
}

const unknownJump: Rule = {
  name: 'unknown-jump',
  severity: 'warning',
  why: 'A `jump` that names no node or machine is taken for a host outside the site, so a misspelt one fails only in the deploy.',
  *check(site) {
    const targets = targetsOf(site);
    const users = new Map([...targets.values()].map((target) => [target.ssh.jump, target]));
    for (const [jump, target] of users) {
      const meant = jump && /^[\w-]+$/.test(jump) && !targets.has(jump) && nearest(jump, targets.keys());
      if (!meant) continue;
      yield {
        at: jumpPlace(target, site),
        message: `no node or machine is called \`${jump}\``,
        help: `did you mean \`${meant}\`? For a host outside the site, write \`${jump}:22\``,
        missing: jump,
      };
    }
  },
};

const jumpLoop: Rule = {
  name: 'jump-loop',
  severity: 'error',
  why: 'Of hosts that are reached through each other, none can be reached first.',
  *check(site) {
    const targets = targetsOf(site);
    const reported = new Set<Target>();
    for (const start of targets.values()) {
      const path = [start];
      let next = targets.get(start.ssh.jump ?? '');
      for (; next && !path.includes(next); next = targets.get(next.ssh.jump ?? '')) path.push(next);
      // One that is its own jump host, as the jump host of a whole site is, is reached directly.
      if (next !== start || path.length === 1 || reported.has(start)) continue;
      path.forEach((target) => reported.add(target));
      yield {
        at: jumpPlace(start, site),
        message: `the jump hosts go round in a circle: ${[...path, start].map(({ name }) => `\`${name}\``).join(', ')}`,
        help: 'give the one that can be reached directly its own name as its `jump`',
      };
    }
  },
};

const noAddress: Rule = {
  name: 'no-address',
  severity: 'error',
  why: "Ansible needs a guest's address. One from DHCP is known only if the guest has `net0`, and a VM has its agent report it.",
  *check({ managed, settings }) {
    for (const guest of settings.steps ? managed : []) {
      if (guest.kind === 'server' || !guest.started || guest.address || guest.ssh.host) continue;
      if (guest.nics.net0?.ip === 'dhcp' && (guest.kind === 'container' || guest.agent !== false)) continue;
      yield {
        at: guest.at.key,
        message: `Ansible manages \`${guest.name}\`, but nothing will tell its address`,
        help: 'give it a fixed `ip`, the guest agent or an `ssh.host`, or set `managed: false`',
      };
    }
  },
};

export const sshRules: readonly Rule[] = [unknownJump, jumpLoop, noAddress];

import { allOf } from '../../../lib/wording';
import type { Finding, Rule } from '../../diagnostics/rule';
import type { TalosCluster, TalosNode } from '../model';
import { driverFor, driverVersion, NVIDIA_DRIVER, NVIDIA_TOOLKIT, nvidiaExtensions, serves } from '../nvidia';

function nvidiaAmong(extensions: readonly string[]): string[] {
  return [...new Set(extensions)].filter((name) => NVIDIA_DRIVER.test(name) || NVIDIA_TOOLKIT.test(name));
}

function goTogether(extensions: readonly string[]): boolean {
  const all = nvidiaAmong(extensions);
  const branches = new Set(all.map((name) => name.endsWith('-production')));
  return all.filter((name) => NVIDIA_DRIVER.test(name)).length <= 1 && branches.size <= 1;
}

/** Empty where there is no telling which driver the node gets. */
function unservedCards({ name, group, nvidiaCards: cards }: TalosNode): Finding[] {
  const { talosVersion } = group;
  const { extensions = [], schematicId } = group;
  const [driver] = nvidiaExtensions(cards, extensions, talosVersion);
  if (!driver || schematicId || !goTogether(extensions) || !driverFor(cards)?.cuda) return [];
  return cards
    .filter((card) => !serves(driver, card, talosVersion))
    .map(({ at, mapping }) => ({
      at,
      first: group.at.get('extensions'),
      message: `on Talos ${talosVersion}, \`${driver}\` is driver ${driverVersion(driver, talosVersion)}, which cannot drive \`${mapping.name}\` in \`${name}\``,
      help: 'Blackwell needs the open module and 570 or later, and Maxwell to Volta the other and 580 or earlier: list another under `extensions`, or change `talos_version`',
    }));
}

const oneDriver: Rule<TalosCluster> = {
  name: 'nvidia-extensions',
  severity: 'error',
  why: "A node loads one NVIDIA driver, which must serve all its cards and be of the toolkit's branch. Otherwise it never finishes booting.",
  *check({ groups, nodes }) {
    for (const { at, extensions = [] } of groups) {
      if (goTogether(extensions)) continue;
      const help = 'list one driver and the toolkit, both `-lts` or both `-production`';
      yield { at: at.get('extensions'), message: `${allOf(nvidiaAmong(extensions))} do not go together`, help };
    }
    for (const { name, group, nvidiaCards } of nodes) {
      const [card] = nvidiaCards;
      const isChosen = group.schematicId ?? group.extensions?.some((extension) => NVIDIA_DRIVER.test(extension));
      // Talos ships no driver as old as Kepler's, which is the only one without CUDA 12.
      if (!card || isChosen || driverFor(nvidiaCards)?.cuda) continue;
      yield {
        at: card.at,
        message: `siteform knows no Talos extension that drives all the cards of \`${name}\``,
        help: "set `generation` in the mapping of a card that it does not know, or list a driver in the group's `extensions`",
      };
    }
    for (const node of nodes) {
      const unserved = unservedCards(node);
      if (unserved.length === node.nvidiaCards.length) yield* unserved.slice(0, 1);
    }
  },
};

const idleCard: Rule<TalosCluster> = {
  name: 'card-without-driver',
  severity: 'warning',
  why: "The node's driver serves some of its cards, and leaves this one idle. siteform does not change it for you, as that reboots the node.",
  check: ({ nodes }) =>
    nodes.flatMap((node) => {
      const unserved = unservedCards(node);
      return unserved.length < node.nvidiaCards.length ? unserved : [];
    }),
};

export const nvidiaRules = [oneDriver, idleCard];

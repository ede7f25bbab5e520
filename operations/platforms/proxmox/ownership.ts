// Stops a command whose state does not belong where it is, or whose guest is not who it seems.
import { adoptedNames } from '../../../config/proxmox/spec/adoption';
import { ownerIn } from '../../../config/proxmox/spec/guest';
import { SiteformError } from '../../../lib/errors';
import { allOf } from '../../../lib/wording';
import type { Scene } from '../platform';
import { isHusk, nameOf } from './identity';
import type { Page } from './page';
import type { Member } from './roster';

export interface Connection {
  readonly endpoint: string;
  readonly ownerTag: string;
  readonly authority?: string;
}

export function refuseForeignState(
  members: readonly Member[],
  page: Page | undefined,
  at: Connection,
  scene: Scene,
): void {
  if (scene.claimState) return;
  const { name: site } = scene.site;
  const claim = `\`siteform ${scene.command} ${site} --claim-state\``;
  const recorded = members.filter(({ recorded }) => recorded);
  const owner = recorded
    .map(({ recorded }) => ownerIn(recorded?.instance.attributes.description))
    .find((tag) => tag !== undefined && tag !== at.ownerTag);
  if (owner) {
    throw new SiteformError(
      `the state of \`${site}\` holds the guests of \`${owner}\`, and this site's tag is \`${at.ownerTag}\`.\n` +
        `If the folder was renamed, set \`owner_tag: ${owner}\` under \`cluster\` in proxmox.yaml.\n` +
        `If it is a copy, delete its copy of the state. To give those guests the new tag, run ${claim}.`,
    );
  }

  const isKnown = page?.authority !== undefined && at.authority !== undefined;
  if (isKnown ? page.authority === at.authority : recorded.length === 0 || recorded.some(({ live }) => live)) return;
  const evidence = isKnown
    ? 'it has another certificate authority'
    : `it has none of the state's guests (${allOf(recorded.map(({ name }) => name))})`;
  throw new SiteformError(
    `${at.endpoint} is not the cluster that the state of \`${site}\` was made on: ${evidence}.\n` +
      `Check PROXMOX_VE_ENDPOINT and .env. If the site is meant to be there, run ${claim}.`,
  );
}

/** The provider knows a guest by its VMID alone, and would take a stranger over. */
export function refuseStrangers(members: readonly Member[], scene: Scene): void {
  const chosen = members.filter(({ name }) => scene.command !== 'down' && (scene.only?.includes(name) ?? true));
  const problems = chosen.flatMap((member) => mistakenIdentity(member, scene) ?? []);
  if (problems.length > 0) throw new SiteformError(problems.join('\n'));
}

function mistakenIdentity({ name, declared, recorded, live, stranger }: Member, scene: Scene): string | undefined {
  const holder = stranger?.vmid === declared?.vmid ? stranger : undefined;
  const claim = `If that guest is \`${name}\`, run \`siteform ${scene.command} ${scene.site.name} --claim ${name}\`.`;
  if (holder && isHusk(holder)) {
    return `VMID ${holder.vmid} holds only what a failed restore leaves.\nRun \`siteform restore ${scene.site.name} ${name}\`.`;
  }
  if (declared?.adopt) {
    const found = holder ?? live;
    // It carries no mark, so under another name it may have been put to another use.
    const isNamed = found && (found.outOfReach || adoptedNames(declared).includes(nameOf(found)));
    if (isNamed && !holder) return undefined;
    const finding = `${name} is adopted as VMID ${declared.vmid}, which is held by ${found ? `"${nameOf(found)}"` : 'nothing'}.`;
    return `${finding}\nCorrect its VMID or its name, or take it out of the site.${isNamed ? ` ${claim}` : ''}`;
  }
  if (!holder) return undefined;
  const other = `\`${nameOf(holder)}\` on ${holder.node}`;
  const finding =
    recorded?.vmid === holder.vmid
      ? `VMID ${holder.vmid} was \`${name}\`, but now holds ${other}, which is another guest.`
      : `VMID ${holder.vmid} of ${name} is held by ${other}, which this site is not known to have made.`;
  return `${finding}\nGive \`${name}\` a free VMID. ${claim}`;
}

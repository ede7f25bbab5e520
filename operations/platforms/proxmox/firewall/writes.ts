import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, ProxmoxApi } from '../../../../clients/proxmox/api';
import { CLUSTER_FIREWALL, readFirewall } from '../../../../clients/proxmox/firewall';
import { WAY_IN } from '../../../../config/proxmox/admissions';
import { SiteformError } from '../../../../lib/errors';
import type { Link } from '../link';
import { type Difference, differenceOf, nameOfRule, type Rule } from './rules';

/** Proxmox's daemon reads its rules every ten seconds. */
const TAKES_EFFECT_S = 12;

/** Makes the changes that let more in: new rules, and the switch if it goes off. */
export async function open(link: Link, path: string, wanted: readonly Rule[] | undefined): Promise<void> {
  const { added, turn } = await differenceAt(link, path, wanted);
  if (turn === 'off') await link.api.put(`${path}/options`, { delete: 'enable' });
  // Each goes to the top.
  for (const rule of added.toReversed()) await link.api.post(`${path}/rules`, { ...rule });
}

/** Makes all that are due, and those that let less in last. */
export async function close(link: Link, path: string, wanted: readonly Rule[] | undefined): Promise<void> {
  await open(link, path, wanted);
  const { removed, turn } = await differenceAt(link, path, wanted);
  const mayShutOut =
    wanted && path === CLUSTER_FIREWALL && (turn ?? removed.some((rule) => nameOfRule(rule) === WAY_IN));
  if (mayShutOut) return tryOut(link, () => removeRules(link, path, wanted));
  await removeRules(link, path, wanted);
  if (turn === 'on') await link.api.put(`${path}/options`, { enable: 1 });
}

/** Proxmox knows a rule by its position. With the digest, it refuses if the list has changed since. */
async function removeRules(link: Link, path: string, wanted: readonly Rule[] | undefined): Promise<void> {
  for (;;) {
    const [rule] = (await differenceAt(link, path, wanted)).removed;
    if (!rule) return;
    await link.api.delete(`${path}/rules/${rule.pos}?digest=${rule.digest}`);
  }
}

async function differenceAt(
  { api, proxmox }: Link,
  path: string,
  wanted: readonly Rule[] | undefined,
): Promise<Difference> {
  return differenceOf(wanted, await readFirewall(api, path), proxmox.cluster.ownerTag);
}

/** With `enable: 2`, Proxmox turns the nodes' firewall off again after a minute. */
async function tryOut({ api, proxmox, scene }: Link, change: () => Promise<void>): Promise<void> {
  const path = CLUSTER_FIREWALL;
  console.log(`  trying the firewall of ${proxmox.cluster.host ?? 'the nodes'} for ${TAKES_EFFECT_S} s`);
  await api.put(`${path}/options`, { enable: 2 });
  await change();
  await sleep(TAKES_EFFECT_S * 1000);
  // An open connection would pass whatever the rules say.
  await new ProxmoxApi(proxmox.cluster).put(`${path}/options`, { enable: 1 }).catch((error: unknown) => {
    if (!(error instanceof ApiError) || error.status) throw error;
    throw new SiteformError(
      `the firewall has shut this computer out, and goes off again within a minute: ${error.message}\n` +
        `Add the address that the nodes see it at to \`admin_from\`, and run \`siteform up ${scene.site.name}\` again.`,
    );
  });
}

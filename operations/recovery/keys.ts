// `siteform keys`.
import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { bundleIn, NodeApi } from '../../clients/talos';
import type { Site } from '../../config/model';
import type { TalosCluster } from '../../config/talos/model';
import { SiteformError } from '../../lib/errors';
import { choose } from '../deploy/credentials';
import { readState } from '../deploy/outputs';
import { fileOf } from '../deploy/saved-credentials';
import { keysAt } from '../platforms/talos/addresses';
import { bundleOf } from '../platforms/talos/key-file';
import { recordOf } from '../platforms/talos/members';

/** A Talos cluster's keys, in the form of `talosctl gen secrets`. The name may be left out if there is one cluster. */
export async function fetchKeys(site: Site, name: string | undefined, talosconfig?: string): Promise<string> {
  const cluster = choose(site.talos?.clusters ?? [], name, 'Talos cluster', site);
  const state = talosconfig === undefined ? await readState(site) : undefined;
  const secrets = state && recordOf(cluster, keysAt, state)?.machine_secrets;
  return secrets ? bundleOf(secrets) : fromControlPlane(cluster, talosconfig ?? fileOf('talosconfig', cluster.name));
}

async function fromControlPlane({ name, controlPlanes }: TalosCluster, file: string): Promise<string> {
  if (!existsSync(file)) {
    throw new SiteformError(
      `the state has no keys for \`${name}\`, and there is no ${file}: name a talosconfig with --talosconfig`,
    );
  }
  const { context, contexts } = parse(readFileSync(file, 'utf8'), { logLevel: 'silent' }) ?? {};
  const { endpoints = [], nodes = [] } = (contexts?.[context] ?? {}) as Record<string, string[] | undefined>;
  const addresses = new Set([...nodes, ...controlPlanes.flatMap(({ machine }) => machine.address ?? [])]);
  const targets = endpoints.flatMap((endpoint) => [...addresses].map((address) => ({ address, endpoint })));
  const answers = await Promise.all(targets.map((target) => new NodeApi(file, target).configuration()));
  const configuration = answers.find((text) => /^ +type: controlplane\b/m.test(text ?? ''));
  if (!configuration) throw new SiteformError(`no control plane of \`${name}\` answers talosctl with ${file}`);
  return bundleIn(configuration);
}

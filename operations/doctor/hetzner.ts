import type { HetznerProject } from '../../clients/hetzner';
import { type Hetzner, type Server, serversAndTemplates } from '../../config/hetzner/model';
import type { Site } from '../../config/model';
import { snapshotSelector } from '../../config/talos/image';
import { nodesAndTemplates } from '../../config/talos/model';
import { DOES_NOT_EXIST, type LiveRule, suggestion } from './rule';

interface Subject {
  readonly site: Site;
  readonly hetzner: Hetzner;
  readonly live: HetznerProject;
}

interface Named {
  readonly id: number;
  readonly name: string;
}

interface ServerType extends Named {
  readonly locations: readonly {
    readonly name: string;
    readonly available?: boolean;
    readonly deprecation?: { readonly unavailable_after: string } | null;
  }[];
}

interface LiveServer extends Named {
  readonly server_type: Named;
}

async function liveServer({ hostname }: Server, { live }: Subject): Promise<LiveServer | undefined> {
  return (await live.list<LiveServer>('servers')).find(({ name }) => name === hostname);
}

const serverTypeUnavailable: LiveRule<Subject> = {
  name: 'server-type-unavailable',
  severity: 'error',
  why: 'Hetzner sells each server type in some locations only, retires types, and runs out of them. Servers that exist are not affected.',
  async *check(subject) {
    const types = await subject.live.list<ServerType>('server_types');
    for (const server of serversAndTemplates(subject.hetzner)) {
      const { serverType, location, at } = server;
      if ((await liveServer(server, subject))?.server_type.name === serverType) continue;
      const offered = types.filter(({ locations }) =>
        locations.some(
          ({ name, available = true, deprecation }) =>
            name === location && available && !(deprecation && Date.parse(deprecation.unavailable_after) < Date.now()),
        ),
      );
      const names = offered.map(({ name }) => name);
      if (names.includes(serverType)) continue;
      yield {
        at: at.get('server_type'),
        message: `Hetzner does not offer \`${serverType}\` in \`${location}\` now`,
        help: names.length > 0 ? `choose another location, or one of ${names.join(', ')}` : 'choose another location',
      };
    }
  },
};

/** The selector of the snapshot that a server boots, unless a step of the deploy makes that snapshot. */
function selectorOf({ name, imageSelector }: Server, { settings, talos }: Site): string | undefined {
  const node = talos?.clusters.flatMap(nodesAndTemplates).find((each) => each.name === name);
  if (imageSelector || !node || settings.steps) return imageSelector;
  return snapshotSelector(node.image);
}

const noSuchImage: LiveRule<Subject> = {
  name: 'no-such-image',
  severity: 'error',
  why: 'A server boots an image or a snapshot of its own architecture. A snapshot is looked up in every plan, even for a server that exists.',
  async *check(subject) {
    const { site, hetzner, live } = subject;
    for (const server of serversAndTemplates(hetzner)) {
      const { image, imageSelector, architecture, at } = server;
      const selector = selectorOf(server, site);
      if (selector) {
        const query = { label_selector: selector, architecture, status: 'available' };
        if ((await live.list('images', query)).length > 0) continue;
        yield {
          at: at.get('image_selector'),
          message: `the project has no ${architecture} snapshot with the labels \`${selector}\``,
          help: imageSelector
            ? 'make one, or correct the selector'
            : `run \`siteform step ${site.name} talos-snapshots\``,
        };
      } else if (image && !server.runsTalos && !(await liveServer(server, subject))) {
        const images = await live.list<Named>('images', { architecture, include_deprecated: 'true' });
        if (images.some(({ id, name }) => name === image || String(id) === image)) continue;
        const names = images.map(({ name }) => name).filter(Boolean);
        const help = suggestion(image, names, 'see `hcloud image list`');
        yield { at: at.get('image'), message: `Hetzner has no ${architecture} image \`${image}\``, help };
      }
    }
  },
};

const doesNotExist: LiveRule<Subject> = {
  ...DOES_NOT_EXIST,
  async *check({ hetzner: { existingSshKeys, network, at }, live }) {
    for (const [index, key] of existingSshKeys.entries()) {
      const keys = await live.list<Named>('ssh_keys');
      if (keys.some(({ id, name }) => name === key || String(id) === key)) continue;
      const help = suggestion(
        key,
        keys.map(({ name }) => name),
        'add it to the project',
      );
      yield { at: at.get('existing_ssh_keys', index), message: `the project has no SSH key \`${key}\``, help };
    }
    const { existingId } = network;
    if (existingId === undefined || (await live.list<Named>('networks')).some(({ id }) => id === existingId)) return;
    const help = 'see `hcloud network list`, and check that the token is of the same project';
    yield { at: network.at.get('existing_id'), message: `the project has no network ${existingId}`, help };
  },
};

export const hetznerRules = [serverTypeUnavailable, noSuchImage, doesNotExist];

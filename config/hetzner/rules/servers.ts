import { allOf, oneOf } from '../../../lib/wording';
import { duplicates, type Rule } from '../../diagnostics/rule';
import { isRetired, LOCATIONS, SERVER_TYPES } from '../catalog';
import type { Hetzner } from '../model';

const locationsIn = (zone: string): string[] => [...LOCATIONS.keys()].filter((name) => LOCATIONS.get(name) === zone);

const locationOutsideZone: Rule<Hetzner> = {
  name: 'location-outside-zone',
  severity: 'error',
  why: 'A network spans one zone. A server or load balancer elsewhere is made and billed, and then cannot join it.',
  *check({ network, servers, loadBalancers, floatingIps }) {
    for (const { at, location } of [...servers, ...loadBalancers, ...floatingIps]) {
      const zone = LOCATIONS.get(location);
      if (!zone || zone === network.zone) continue;
      yield {
        at: at.get('location'),
        first: network.at.get('zone'),
        message: `\`${location}\` is in ${zone}, and the network is in ${network.zone}`,
        help: `use ${oneOf(locationsIn(network.zone))}, or change the network's \`zone\``,
        missing: 'zone',
      };
    }
  },
};

const unknownLocation: Rule<Hetzner> = {
  name: 'unknown-location',
  severity: 'warning',
  why: 'The location is misspelt, or newer than this version of siteform.',
  *check({ network, servers, loadBalancers, floatingIps }) {
    for (const { at, location } of [...servers, ...loadBalancers, ...floatingIps].filter(
      ({ location }) => !LOCATIONS.has(location),
    )) {
      const help = `${network.zone} has ${allOf(locationsIn(network.zone))}`;
      yield { at: at.get('location'), message: `siteform knows no location \`${location}\``, help };
    }
  },
};

const unknownServerType: Rule<Hetzner> = {
  name: 'unknown-server-type',
  severity: 'warning',
  why: 'The type is misspelt, retired, or newer than this version of siteform. Servers of a retired type keep running, but no new one can be made.',
  *check({ servers }) {
    for (const { at, serverType } of servers.filter(({ serverType }) => !SERVER_TYPES.has(serverType))) {
      const family = [...SERVER_TYPES.keys()].filter((name) => name.startsWith(serverType.replace(/\d.*/, '')));
      yield {
        at: at.get('server_type'),
        message: `siteform knows no server type \`${serverType}\``,
        help: `${family.length > 0 ? `it knows ${allOf(family)}; ` : ''}\`siteform doctor\` asks Hetzner`,
      };
    }
    for (const { at, serverType } of servers.filter(({ serverType, location }) => isRetired(serverType, location))) {
      const message = `\`${serverType}\` is retired outside America`;
      yield { at: at.get('server_type'), message, help: `for new servers, use \`${serverType.replace(/1$/, '2')}\`` };
    }
  },
};

const typeNotSold: Rule<Hetzner> = {
  name: 'server-type-not-sold',
  severity: 'error',
  why: 'Each server type is sold in some locations only, and Hetzner says so only when the server is ordered.',
  *check({ servers, network }) {
    const reported = new Set<number>();
    for (const { at, serverType, location } of servers) {
      const sold = SERVER_TYPES.get(serverType)?.locations;
      if (!sold || sold.includes(location) || LOCATIONS.get(location) !== network.zone) continue;
      // A pool's type is one mistake, in however many locations.
      if (isRetired(serverType, location) || reported.has(at.get('server_type').start)) continue;
      reported.add(at.get('server_type').start);
      const here = [...SERVER_TYPES].filter(([, type]) => type.locations.includes(location)).map(([name]) => name);
      yield {
        at: at.get('server_type'),
        first: at.get('location'),
        message: `\`${serverType}\` is not sold in \`${location}\`, only in ${allOf(sold)}`,
        help: `use ${oneOf(here)}`,
      };
    }
  },
};

const noImage: Rule<Hetzner> = {
  name: 'server-without-image',
  severity: 'error',
  why: 'A server boots the Talos image of its cluster, or else the image that it names.',
  *check({ servers }, { talos }) {
    if (talos?.isComplete === false) return;
    for (const { name, at } of servers.filter(
      (server) => !server.runsTalos && !server.image && !server.imageSelector,
    )) {
      const help = 'give its pool an `image`, such as `debian-13`, or add it to a cluster in talos.yaml';
      yield { at, message: `\`${name}\` has nothing to boot`, help, missing: 'image' };
    }
  },
};

const conflictingBoot: Rule<Hetzner> = {
  name: 'conflicting-server-settings',
  severity: 'error',
  why: 'One of two settings would have no effect. A Talos node takes its image and its `type` label from its cluster, and has no cloud-init.',
  *check({ servers }) {
    for (const { at, runsTalos, image, imageSelector } of servers) {
      if (!runsTalos && image && imageSelector) {
        const message = '`image` and `image_selector` both say what to boot';
        yield { at: at.get('image_selector'), first: at.get('image'), message, help: 'keep one, or set one to `null`' };
      }
      if (at.has('labels', 'architecture')) {
        yield { at: at.get('labels', 'architecture'), message: 'siteform sets this label', help: 'remove it' };
      }
      for (const path of runsTalos ? [['image'], ['cloud_config'], ['labels', 'type'], ['labels', 'cluster']] : []) {
        if (!at.has(...path)) continue;
        const help = image ? 'remove it; `image_selector` picks a snapshot of your own' : 'remove it';
        yield { at: at.get(...path), message: `a Talos node takes no \`${path.join('.')}\``, help };
      }
    }
  },
};

const duplicateVolume: Rule<Hetzner> = {
  name: 'duplicate-volume-name',
  severity: 'error',
  why: 'A volume is named `<pool>-<server>-<volume>`, and Hetzner wants that name to be unique in the project.',
  *check({ servers }) {
    const volumes = servers.flatMap(({ volumes }) => volumes);
    for (const [{ id, at }, first] of duplicates(volumes, ({ id }) => id)) {
      yield { at, first: first.at, message: `two volumes would be called \`${id}\``, help: 'rename one' };
    }
  },
};

const badPoolRename: Rule<Hetzner> = {
  name: 'bad-pool-rename',
  severity: 'error',
  why: "A server's former name includes its pool's, and a pool's former name must be free. Otherwise the rename moves nothing, and the deploy destroys what it should keep.",
  *check({ pools, servers }) {
    for (const { at, pool, renamedFrom } of servers.filter(({ renamedFrom }) => renamedFrom?.includes('-') === false)) {
      const help = `write the pool's name too: \`${pool}-${renamedFrom}\``;
      yield { at: at.get('renamed_from'), message: `no server can have been called \`${renamedFrom}\``, help };
    }
    for (const pool of pools.filter(({ renamedFrom }) => renamedFrom)) {
      const { at, renamedFrom } = pool;
      const other = pools.find(
        (one) => one.name === renamedFrom || (one.renamedFrom === renamedFrom && one.name < pool.name),
      );
      if (!other) continue;
      yield {
        at: at.get('renamed_from'),
        first: other.at,
        message: `the pool \`${other.name}\` also claims the name \`${renamedFrom}\``,
        help: 'deploy the rename first, then remove `renamed_from` and reuse the name',
      };
    }
  },
};

export const serverRules = [
  locationOutsideZone,
  unknownLocation,
  unknownServerType,
  typeNotSold,
  noImage,
  conflictingBoot,
  duplicateVolume,
  badPoolRename,
];

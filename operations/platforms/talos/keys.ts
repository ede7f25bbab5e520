// A node trusts the keys of its first configuration, and no others.
import { instancesIn, type State } from '../../../clients/engine/state';
import type { TalosCluster } from '../../../config/talos/model';
import { hostNameIn } from '../../../lib/terraform-name';
import { allOf } from '../../../lib/wording';
import type { Objection } from '../../review/objection';
import { causeAt } from '../../review/things';
import type { Scene } from '../platform';
import { secrets } from './kinds/machine-secrets';
import { clientKeysIn } from './members';
import type { Sighting } from './sightings';

/** The CA of each Talos cluster in a state, by the address of its keys. */
export function authoritiesIn(state: State): Map<string, string | undefined> {
  const keys = [...instancesIn(state)].filter(([address]) => address.startsWith(`${secrets.type}.`));
  return new Map(keys.map(([address, { attributes }]) => [address, clientKeysIn(attributes)?.ca_certificate]));
}

/** Refuses to send a running node the keys of a cluster that it is not in. */
export function objectionToKeys(
  cluster: TalosCluster,
  authority: string | undefined,
  sightings: readonly Sighting[],
  { state, things }: Pick<Scene, 'state' | 'things'>,
): Objection | undefined {
  const trustOf = ({ recorded }: Sighting): string | undefined => clientKeysIn(recorded)?.ca_certificate;
  const strangers = sightings
    .filter(({ planned, answer }) => planned && answer === 'silent')
    .filter((sighting) => !authority || (trustOf(sighting) ?? authority) !== authority);
  const [first] = strangers;
  if (!first) return undefined;

  const { name } = cluster;
  const names = strangers.map(({ node }) => node.name);
  const afresh = `to start afresh, pass --rebuild ${names.join()} --allow-destroy ${names.join()}`;
  const objection = (message: string, help: string): Objection => ({
    reason: 'cluster-secrets',
    name,
    message,
    help: `${help}; ${afresh}`,
    cause: causeAt(cluster.at),
  });
  const owner = [...authoritiesIn(state)]
    .map(([address, ca]) => ({ ...things.at(address), ca }))
    .find(({ ca, declared }) => (trustOf(first) ? ca === trustOf(first) : !declared));

  if (!owner) {
    return objection(
      `the state has lost the keys of the cluster \`${name}\`, and ${allOf(names)} would get new ones`,
      'restore the state, from terraform.tfstate.backup or from an earlier version in its backend, or give the cluster `keys`, with what `siteform keys` fetches',
    );
  }
  const former = hostNameIn(owner.name);
  return objection(
    `${allOf(names)} would get other keys than those of the cluster \`${former}\``,
    owner.declared || authority
      ? `a node joins another cluster only after \`talosctl reset\``
      : `if \`${name}\` is its new name, give that \`renamed_from: ${former}\``,
  );
}

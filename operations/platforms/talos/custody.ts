// What a state must know of a cluster that runs: its keys, and that it has been bootstrapped.
import type { Plan, Values } from '../../../clients/engine/formats';
import { instancesIn } from '../../../clients/engine/state';
import type { ClientKeys } from '../../../clients/talos';
import { IMPORTED } from '../../../config/talos/key-names';
import type { TalosCluster } from '../../../config/talos/model';
import { allOf } from '../../../lib/wording';
import type { Objection } from '../../review/objection';
import { causeAt } from '../../review/things';
import type { Scene } from '../platform';
import { creationsIn, type Repair, takingBack } from '../repair';
import { bootstrapAt, keysAt } from './addresses';
import { bundleOf, importing, readKeys } from './key-file';
import { clientKeysIn, recordOf } from './members';
import type { Lookout, Sighting } from './sightings';

export class Custody {
  private constructor(
    private readonly cluster: TalosCluster,
    private readonly site: string,
    /** The attributes of its keys, as the state has them. */
    private readonly recorded: Values | undefined,
    /** The same from its file, if the state lacks them. */
    private readonly imported: Values | undefined,
    /** Whether the state and the file both have keys, and not the same. */
    private readonly differ: boolean,
  ) {}

  static async of(cluster: TalosCluster, { site, state }: Scene): Promise<Custody> {
    const recorded = recordOf(cluster, keysAt, state);
    const secrets = cluster.keys && (await readKeys(site, cluster.keys.path));
    const imported = secrets && !recorded ? await importing(secrets) : undefined;
    const differ = Boolean(secrets && recorded) && bundleOf(secrets) !== bundleOf(recorded?.machine_secrets);
    return new Custody(cluster, site.name, recorded, imported, differ);
  }

  /** Undefined if the cluster is to get new keys. */
  get client(): ClientKeys | undefined {
    return clientKeysIn(this.recorded ?? this.imported);
  }

  /** Notes that the state's keys are those of the file, which lets a plain deploy go on. */
  get repairs(): Repair[] {
    const { keys, name, renamedFrom = name } = this.cluster;
    if (!keys || !this.recorded || this.differ) return [];
    const apply: Repair['apply'] = (state) => {
      const instances = instancesIn(state);
      const instance = instances.get(keysAt(name)) ?? instances.get(keysAt(renamedFrom));
      Object.assign(instance?.attributes ?? {}, { talos_version: IMPORTED });
    };
    return [{ apply }];
  }

  async recover(plan: Plan, sightings: readonly Sighting[], lookout: Lookout): Promise<Repair[]> {
    const { name, keys } = this.cluster;
    const [ofKeys, ofBootstrap] = [keysAt(name), bootstrapAt(name)].map((address) =>
      creationsIn(plan).find((creation) => creation.address === address),
    );
    const repairs: Repair[] = [];
    if (ofKeys && this.imported) {
      repairs.push({
        ...takingBack(ofKeys, plan, this.imported),
        message: `\`${name}\` gets its keys from ${keys?.path}.`,
      });
    }
    const voters = ofBootstrap ? sightings.filter(isVoter).filter(({ answer }) => answer === 'configured') : [];
    const hasData = await Promise.all(voters.map((voter) => lookout.ask(voter, (api) => api.hasEtcdData())));
    if (ofBootstrap && hasData.includes(true)) {
      const known = { id: 'machine_bootstrap', client_configuration: this.client };
      repairs.push({
        ...takingBack(ofBootstrap, plan, known),
        message: `\`${name}\` runs, so it is not bootstrapped again.`,
      });
    }
    return repairs;
  }

  objectionTo(plan: Plan, sightings: readonly Sighting[]): Objection | undefined {
    const { name, keys, at } = this.cluster;
    const objection = { reason: 'cluster-secrets', name, cause: causeAt(at.get('keys')) } as const;
    if (this.differ) {
      const help = `write the file from \`siteform keys ${this.site} ${name}\``;
      return { ...objection, message: `${keys?.path} holds other keys than the cluster \`${name}\` was given`, help };
    }
    const silent = sightings.filter((each) => isVoter(each) && each.answer === 'silent').map(({ node }) => node.name);
    if (
      !this.imported ||
      silent.length === 0 ||
      !creationsIn(plan).some(({ address }) => address === bootstrapAt(name))
    ) {
      return undefined;
    }
    return {
      ...objection,
      message: `\`${name}\` would be bootstrapped, but ${allOf(silent)} may hold its data, and no answer comes with the keys in ${keys?.path}`,
      help: `see that they run, and that those are their keys; to start afresh, pass --rebuild ${silent.join()} --allow-destroy ${silent.join()}`,
    };
  }
}

function isVoter({ node }: Sighting): boolean {
  return node.role === 'controlplane';
}

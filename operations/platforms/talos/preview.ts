import type { Plan } from '../../../clients/engine/formats';
import { type Block, Stack } from '../../../clients/engine/stack';
import type { TalosCluster } from '../../../config/talos/model';
import { addressName } from '../../../lib/terraform-name';
import type { Scene } from '../platform';
import { keysAt } from './addresses';
import type { Member } from './members';

/** Stands for an address that only the apply will tell. */
export const UNKNOWN_HOST = 'unknown.invalid';

const SOURCE = 'talos_machine_configuration';

/**
 * The text of the configuration that a plan sends to each of these members, by name. A plan does not have it while it
 * lacks an address, such as that of a VM with DHCP that it changes. The provider then writes it in a plan of its own.
 */
export async function configurationsFor(
  members: readonly Member[],
  cluster: TalosCluster,
  plan: Plan,
  scene: Scene,
): Promise<Map<string, string>> {
  const unknown = members.filter(({ planned }) => planned && !planned.machine_configuration);
  const keys = plan.resource_changes?.find(({ address }) => address === keysAt(cluster.name))?.change.after;
  const preview =
    unknown.length > 0 && keys?.machine_secrets
      ? await scene.rehearse(previewOf(unknown, keys.machine_secrets, scene.stack))
      : undefined;
  return new Map(
    members.flatMap(({ node, planned }) => {
      const source = preview?.prior_state?.values?.root_module.resources?.find(
        ({ name }) => name === addressName(node.name),
      );
      const text = planned?.machine_configuration ?? source?.values.machine_configuration;
      return typeof text === 'string' ? [[node.name, text]] : [];
    }),
  );
}

/** A stack of nothing but these configurations, which refer to no resource. */
function previewOf(members: readonly Member[], secrets: unknown, { json }: Stack): Stack {
  const settled = (text: unknown): string => `${text}`.replace(/(?<!\$)\$\{[^}]*\}/g, UNKNOWN_HOST);
  const sources = members.map(({ node: { name } }): [string, Block] => {
    const source = json.data?.[SOURCE]?.[addressName(name)] ?? {};
    const [own, ...patches] = source.config_patches as string[];
    const late = json.locals?.[addressName(`talos-after-boot-${name}`)] ?? [];
    return [
      addressName(name),
      {
        ...source,
        machine_secrets: secrets,
        cluster_endpoint: settled(source.cluster_endpoint),
        config_patches: [settled(own), patches, late].flat(),
      },
    ];
  });
  return new Stack({
    terraform: json.terraform,
    variable: json.variable,
    data: { [SOURCE]: Object.fromEntries(sources) },
  });
}

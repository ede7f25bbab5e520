import type { Site } from '../config/model';

/** Role variables, as plain JSON. Text is never evaluated, and `undefined` is left out. */
export type Variables = Readonly<Record<string, unknown>>;

/** One run of a playbook, on some of a site's hosts. */
export interface Step {
  /** Part of a Terraform address, `null_resource.step-<name>`, so it must not change. */
  readonly name: string;
  /** The name that it had before what it works on was renamed. */
  readonly renamedFrom?: string;
  /** What it achieves, in one line, for `siteform step SITE`. */
  readonly description: string;
  /** A file in `ansible/playbooks`. It names roles as `../roles/NAME`, which is how the step knows its code. */
  readonly playbook: string;
  /** It puts every role on its hosts, so a change to any makes it due. @default false */
  readonly copiesRoles?: boolean;
  /** The nodes and machines that it plays, by name, each with variables of its own. A step with none is left out. */
  readonly hosts: Readonly<Record<string, Variables>>;
  /** Its hosts are only names for work on the computer that runs the deploy. @default false */
  readonly local?: boolean;
  /** For all of its hosts. Two steps may give a host the same variable only with the same value. */
  readonly variables?: Variables;
  /** The members that it adds to inventory groups. */
  readonly groups?: Readonly<Record<string, readonly string[]>>;
  /** Nodes and machines that it does not play, but delegates to. */
  readonly reaches?: readonly string[];
  /** The names of the secrets that it reads from `TF_VAR_<name>`. It does not start without them. */
  readonly secrets?: readonly string[];
  /** The programs that it runs on the computer that deploys, beside `ansible-playbook` and `ssh`. */
  readonly tools?: readonly string[];
  /** Environment variables, each with the name of the Terraform output that fills it. What is not text comes as JSON. */
  readonly outputs?: Readonly<Record<string, string>>;
  /** The steps that it follows, where the site has them. `*` stands for any text. One on a machine follows `guest`. */
  readonly after?: readonly string[];
  /** Machines that it follows, and runs again for when they are replaced. Those among its hosts need no mention. */
  readonly afterMachines?: readonly string[];
  /** Machines that are not made or changed until it has run. */
  readonly beforeMachines?: readonly string[];
  /** Other resources that it follows, by Terraform address, such as `talos_cluster_kubeconfig.*`. */
  readonly afterResources?: readonly string[];
  /** Other resources that wait for it, by Terraform address, such as `data.hcloud_image.*`. */
  readonly beforeResources?: readonly string[];
  /** It is no part of a deploy, and runs only by `siteform step`. @default false */
  readonly manual?: boolean;
}

/**
 * Work that precedes a machine's removal. The playbook runs for one machine at a time, with the site's present
 * inventory. That machine is the only member of the group `leaving`, and is reached as it was at the last deploy.
 */
export interface Removal {
  /** Part of a Terraform address, `terraform_data.removal-<name>`, so it must not change. */
  readonly name: string;
  readonly playbook: string;
  /**
   * The machines that it watches, each with the extra variables of its own run. Declare a removal even while it
   * watches none: Terraform runs nothing for the last machine if the removal goes with it.
   */
  readonly machines: Readonly<Record<string, Variables>>;
  /** The nodes and machines that the playbook may play beside the one that leaves, where the site still has them. */
  readonly hosts: readonly string[];
  /**
   * `dropped`: when a machine is no longer among `machines`, whether or not it is destroyed.
   * `destroyed`: also when it is still among them, and is replaced or destroyed with the whole site.
   */
  readonly when: 'dropped' | 'destroyed';
  /** The steps whose work it undoes, which therefore wait until it watches. `*` stands for any text. */
  readonly undoes: readonly string[];
}

/** What one part of siteform wants done on a site. */
export interface Work {
  readonly steps?: readonly Step[];
  readonly removals?: readonly Removal[];
}

export type Area = (site: Site) => Work;

/** `Step.hosts` for a list of nodes or machines. */
export function hostsOf<Host extends { readonly name: string }>(
  hosts: Iterable<Host>,
  variablesOf: (host: Host) => Variables = () => ({}),
): Record<string, Variables> {
  return Object.fromEntries([...hosts].map((host) => [host.name, variablesOf(host)]));
}

export { addressOf } from './runner/late';

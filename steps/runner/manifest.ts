// Synth copies a bundle of this folder beside the stack, where Terraform runs it. So it imports nothing else of siteform.

export type Variables = Readonly<Record<string, unknown>>;

/** How SSH reaches a host. */
export interface Route {
  /** The node or machine. Its host key is filed under this name. Absent for a jump host outside the site. */
  readonly name?: string;
  readonly host: string;
  readonly user?: string;
  readonly port?: number;
  readonly via?: Route;
}

export interface ManifestHost {
  /** Absent for a host that stands for work on this computer. */
  readonly route?: Route;
  readonly variables: Variables;
}

export interface ManifestGroup {
  readonly hosts: readonly string[];
  readonly variables?: Variables;
}

export interface ManifestStep {
  readonly playbook: string;
  /** The group that holds its hosts and shared variables. */
  readonly group: string;
  readonly secrets: readonly string[];
}

export interface ManifestRemoval {
  readonly playbook: string;
  /** The machines for which it does nothing, because the site still wants them. */
  readonly spares: readonly string[];
}

/** All that is needed to run a site's steps, as plain data. */
export interface Manifest {
  readonly site: string;
  readonly hosts: Readonly<Record<string, ManifestHost>>;
  readonly groups: Readonly<Record<string, ManifestGroup>>;
  readonly steps: Readonly<Record<string, ManifestStep>>;
  readonly removals: Readonly<Record<string, ManifestRemoval>>;
}

/** What Terraform's state keeps of a machine, for a time when the site no longer has it. */
export interface Leaver {
  readonly name: string;
  readonly route?: Route;
  readonly variables: Variables;
  /** The other hosts that the playbook may play. */
  readonly hosts: readonly string[];
}

/** A step could not run, or failed. The message says why. */
export class StepError extends Error {}

// The JSON that OpenTofu and Terraform print, as far as siteform reads it.

export type Values = Readonly<Record<string, unknown>>;

export interface ResourceChange {
  readonly address: string;
  readonly previous_address?: string;
  readonly mode: 'managed' | 'data';
  readonly type: string;
  readonly name: string;
  readonly index?: string | number;
  readonly provider_name: string;
  readonly change: {
    readonly actions: readonly string[];
    readonly before: Values | null;
    readonly after: Values | null;
    /** These three mirror the values, with `true` where one is so. */
    readonly after_unknown?: unknown;
    readonly before_sensitive?: unknown;
    readonly after_sensitive?: unknown;
    readonly replace_paths?: readonly (readonly (string | number)[])[];
    readonly importing?: unknown;
  };
}

/** `show -json PLAN` */
export interface Plan {
  readonly format_version: string;
  readonly errored?: boolean;
  readonly variables?: Readonly<Record<string, { readonly value: unknown }>>;
  readonly resource_changes?: readonly ResourceChange[];
  readonly resource_drift?: readonly ResourceChange[];
  readonly output_changes?: Readonly<
    Record<string, { readonly actions: readonly string[]; readonly before: unknown; readonly after: unknown }>
  >;
  /** After the refresh, so with the data sources that the plan could read. */
  readonly prior_state?: {
    readonly values?: {
      readonly root_module: { readonly resources?: readonly { readonly name: string; readonly values: Values }[] };
    };
  };
  readonly configuration?: {
    readonly root_module: {
      /** The key is `proxmox`, or with an alias `proxmox.edge`. */
      readonly resources?: readonly { readonly address: string; readonly provider_config_key: string }[];
    };
  };
  readonly planned_values: {
    readonly root_module?: {
      readonly resources?: readonly { readonly address: string; readonly schema_version: number }[];
    };
  };
}

/** One line of `plan -json` or `apply -json`. */
export interface Message {
  readonly type: string;
  readonly diagnostic?: {
    readonly severity: string;
    readonly summary: string;
    readonly detail?: string;
    readonly address?: string;
  };
  readonly hook?: {
    readonly resource: { readonly addr: string; readonly resource_type: string; readonly resource_name: string };
    readonly action?: string;
    readonly elapsed_seconds?: number;
    readonly output?: string;
  };
}

export const VM = 'proxmox_virtual_environment_vm';
export const CONTAINER = 'proxmox_virtual_environment_container';

/** The blocks of one name. A stack may write a single one without its list, and a state may hold a gap as null. */
export function blocks(values: Values | null | undefined, name: string): readonly Values[] {
  return [values?.[name] ?? []].flat().map((block) => (block ?? {}) as Values);
}

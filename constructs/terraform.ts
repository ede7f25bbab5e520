// What every construct needs from Terraform: stable addresses, plain text, and the user's last word.
import { TerraformElement, type TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import { isPlain, merged } from '../lib/records';
import { addressName } from '../lib/terraform-name';

/** Gives an element its final name, with no hash. Call it before anything refers to the element. */
export function named<T extends TerraformElement>(element: T, name: string): T {
  element.overrideLogicalId(addressName(name));
  return element;
}

/** `type.name`, for use inside an expression or in `depends_on`. */
export function addressOf(resource: TerraformResource): string {
  return `${resource.terraformResourceType}.${resource.friendlyUniqueId}`;
}

/** Makes a resource wait for others. */
export function dependOn(resource: TerraformResource, ...others: readonly (TerraformResource | undefined)[]): void {
  const addresses = others.flatMap((other) => (other ? [addressOf(other)] : []));
  if (addresses.length > 0) resource.dependsOn = [...new Set([...(resource.dependsOn ?? []), ...addresses])];
}

/**
 * A copy of plain data whose text Terraform will not evaluate. CDKTF passes `${` and `%{` through, which is right for
 * a program and wrong for a site file. Instances of classes, such as constructs, are kept as they are.
 */
export function literal<T>(value: T): T {
  if (typeof value === 'string') {
    const escaped = value.replace(/[$%]\{/g, (opening) => opening[0] + opening);
    // CDKTF would take this for a marker of its own. The empty directive hides it, also inside an expression's quotes.
    return escaped.replaceAll('{TfToken[', '{Tf%{ if true }%{ endif }Token[') as T;
  }
  if (Array.isArray(value)) return value.map(literal) as T;
  if (!isPlain(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [literal(key), literal(item)])) as T;
}

type Block = Record<string, unknown>;

/** Changes a resource's block after everything else has been put into it. */
export function editBlock(resource: TerraformResource, edit: (block: Block) => Block): void {
  const render = resource.toTerraform.bind(resource);
  resource.toTerraform = () => {
    const json = render();
    const blocks = json.resource[resource.terraformResourceType];
    blocks[resource.friendlyUniqueId] = edit(blocks[resource.friendlyUniqueId]);
    return json;
  };
}

/** Merges a machine's `terraform:` settings into its block, last. CDKTF's own overrides would append to a list. */
export function override(resource: TerraformResource, overrides: Readonly<Block> | undefined): void {
  if (overrides) editBlock(resource, (block) => merged(block, overrides) as Block);
}

/** A top-level block that CDKTF has no class for, such as `moved` or `check`. */
export class RawBlock extends TerraformElement {
  constructor(
    scope: Construct,
    id: string,
    private readonly json: Block,
  ) {
    super(scope, id);
  }

  toTerraform(): Block {
    return this.json;
  }
}

/** Has Terraform keep what it knew under a former name. CDKTF's `moveFromId` would need Terraform at synth. */
export function renamedFrom(resource: TerraformResource, formerName: string | undefined): void {
  if (formerName === undefined) return;
  const from = `${resource.terraformResourceType}.${addressName(formerName)}`;
  new RawBlock(resource, 'moved', { moved: [{ from, to: addressOf(resource) }] });
}

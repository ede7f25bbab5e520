import { TerraformOutput, type TerraformStack } from 'cdktf';

/** CDKTF's own test for a resource in an output's value calls `util.isArray`, of which Node 22 and later warn. */
export function mendOutputs(stack: TerraformStack): void {
  for (const output of stack.node.findAll().filter(TerraformOutput.isTerraformOutput)) {
    Object.assign(output, { isITerraformAddressable });
  }
}

function isITerraformAddressable(value: unknown): boolean {
  return typeof value === 'object' && value !== null && 'fqn' in value;
}

import { TerraformStack, TerraformVariable } from 'cdktf';
import type { Construct } from 'constructs';
import type { Site } from '../config/model';
import { literal } from '../constructs/terraform';

/** A secret that needs no escapes, such as a token. */
export function secretVariable(scope: Construct, secret: string, site: Site): string {
  declareSecret(TerraformStack.of(scope), secret, site);
  return `\${trimspace(var.${secret})}`;
}

export function declareSecret(stack: TerraformStack, name: string, site: Site): void {
  const id = `secret-${name}`;
  if (stack.node.tryFindChild(id)) return;
  const description = literal(site.settings.secrets.get(name)?.description);
  const variable = new TerraformVariable(stack, id, { type: 'string', sensitive: true, description });
  variable.overrideLogicalId(name);
  variable.addValidation({ condition: `\${var.${name} != ""}`, errorMessage: `TF_VAR_${name} is empty.` });
  variable.addValidation({
    condition: `\${!(can(regex("^\\\\s", var.${name})) && can(regex("\\n", var.${name})))}`,
    errorMessage: `TF_VAR_${name} has several lines and begins with white space, which Talos would not keep.`,
  });
}

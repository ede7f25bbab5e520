import { TerraformStack } from 'cdktf';
import type { Construct } from 'constructs';
import type { Site } from '../config/model';
import type { Patch } from '../config/talos/patch';
import { literal } from '../constructs/terraform';
import { declareSecret } from './secrets';

/** Patches as Terraform text, with each secret filled in from its variable. */
export function patchTexts(scope: Construct, patches: readonly Patch[], site: Site): string[] {
  const fillIn = (secret: string): string => {
    declareSecret(TerraformStack.of(scope), secret, site);
    // JSON's escapes without its quotes, since the patch has those already.
    return `\${trimsuffix(trimprefix(jsonencode(var.${secret}), "\\""), "\\"")}`;
  };
  return patches
    .filter(({ text }) => text.length > 0)
    .map(({ text }) =>
      text.map((piece) => (typeof piece === 'string' ? literal(piece) : fillIn(piece.secret))).join(''),
    );
}

import { App, type TerraformStack } from 'cdktf';
import { resolve } from 'node:path';
import { stackFolder } from '../config/state/stack-folder';

/** The absolute path of a stack's folder. */
export function stackDir(stack: TerraformStack): string {
  return resolve(stackFolder(App.of(stack).outdir, stack.node.id));
}

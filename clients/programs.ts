import { accessSync, constants } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

export function isInstalled(program: string): boolean {
  const places = isAbsolute(program)
    ? [program]
    : (process.env.PATH ?? '').split(delimiter).map((dir) => join(dir, program));
  return places.some((place) => {
    try {
      accessSync(place, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** The engine that `TERRAFORM_BINARY_NAME` names, as for `cdktf`. Otherwise OpenTofu, or Terraform if there is only that. */
export function engineName(): string {
  return process.env.TERRAFORM_BINARY_NAME || (isInstalled('tofu') || !isInstalled('terraform') ? 'tofu' : 'terraform');
}

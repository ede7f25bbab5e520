import type { Network } from './network';
import type { Project } from './terraform';

export interface AgeKey {
  readonly recipient: string;
  /** For SOPS_AGE_KEY. */
  readonly identity: string;
}

export async function newAgeKey(network: Network): Promise<AgeKey> {
  const { stdout } = await network.run('age-keygen');
  return { recipient: /age1\w+/.exec(stdout)![0], identity: /AGE-SECRET-KEY-\w+/.exec(stdout)![0] };
}

/** Writes a file of a project, encrypted by the real sops. */
export async function writeEncrypted(project: Project, file: string, text: string, { recipient }: AgeKey) {
  project.write(file, text);
  await project.network.run('sops', ['encrypt', '--in-place', `--age=${recipient}`, project.path(file)]);
}

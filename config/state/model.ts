import type { StateSettings } from './schema';

export const LOCAL_STATE: StateSettings = { backend: 'local' };
export const LOCAL_FILE = 'terraform.tfstate';

/** Names the place of a state, for people. Two settings lead to the same state if their places have the same name. */
export function placeOf({ backend, terraform = {}, ...own }: StateSettings): string {
  const { bucket, key, address, endpoint } = { ...own, ...terraform };
  switch (backend) {
    case 'local':
      return `the site's ${LOCAL_FILE}`;
    case 's3': {
      const server = (terraform.endpoints as { s3?: string } | undefined)?.s3 ?? endpoint;
      return `s3://${bucket}/${key}${server ? ` at ${String(server).replace(/\/+$/, '')}` : ''}`;
    }
    case 'http':
      return String(address);
    default: {
      const entries = Object.entries(terraform).map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
      return `the ${backend} backend {${entries.sort().join(', ')}}`;
    }
  }
}

/** The names of the secrets without which Terraform cannot open the state. */
export function stateSecrets({ encryption }: StateSettings = LOCAL_STATE): string[] {
  return [encryption?.passphrase, encryption?.previous_passphrase].flatMap((reference) => reference?.secret ?? []);
}

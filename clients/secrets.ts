import type { Site } from '../config/model';

const CREDENTIAL =
  /^(PROXMOX_VE_|HCLOUD_|AWS_|TF_HTTP_)\w*(TOKEN|PASSWORD|TICKET|SECRET_ACCESS_KEY|PRIVATE_KEY)$|^SOPS_AGE_KEY$/;
/** Hiding every `a` would hide nothing, and make the rest unreadable. */
const SHORTEST = 4;

/** Takes secrets out of text. Providers print them in their errors, however they were marked. */
export class Redactor {
  private readonly pattern?: RegExp;

  constructor(secrets: Iterable<string>) {
    const forms = [...new Set([...secrets].flatMap(spellings))].filter(({ length }) => length >= SHORTEST);
    const escaped = forms
      .sort((a, b) => b.length - a.length)
      .map((form) => form.replace(/[^\w]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`));
    this.pattern = escaped.length > 0 ? new RegExp(escaped.join('|'), 'g') : undefined;
  }

  /** For the site's secrets, the providers' credentials and all that its SOPS file holds, as the environment has them. */
  static forSite({ settings, secretsFile }: Site, more: readonly string[] = [], env = process.env): Redactor {
    const isSecret = (name: string, value: string): boolean =>
      CREDENTIAL.test(name) ||
      settings.secrets.has(name.replace(/^TF_VAR_/, '')) ||
      (Boolean(secretsFile?.variables.includes(name)) && !/^(true|false)$/.test(value));
    const values = Object.entries(env).flatMap(([name, value = '']) => (isSecret(name, value) ? value : []));
    const tokenSecrets = values.flatMap((value) => /^\S+@\S+![\w.-]+=(\S+)/.exec(value.trim())?.[1] ?? []);
    return new Redactor([...values, ...tokenSecrets, ...more]);
  }

  redact(text: string): string {
    return this.pattern ? text.replace(this.pattern, '(secret)') : text;
  }
}

/** The ways in which a tool may print a value: as it is, line by line, quoted, or encoded. */
function spellings(secret: string): string[] {
  const json = (text: string): string => JSON.stringify(text).slice(1, -1);
  const goJson = json(secret).replace(/[<>&]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
  return [
    ...[secret, secret.normalize('NFC'), ...secret.split('\n')].map((part) => part.trim()),
    ...[json(secret), goJson].flatMap((quoted) => [quoted, json(quoted)]),
    secret.replaceAll("'", "''"),
    new URLSearchParams({ s: secret }).toString().slice(2),
    Buffer.from(secret).toString('base64').replace(/=+$/, ''),
  ];
}

import { lookUp } from '../../lib/records';
import { nearest } from '../../lib/wording';
import { type Rule, rulesFor, rulesForEach } from '../diagnostics/rule';
import type { Site } from '../model';
import type { SecretsFile } from './model';
import type { SopsFile } from './sops-file';

function sopsFilesOf({ secretsFile, talos }: Site): SopsFile[] {
  return [secretsFile, ...(talos?.clusters ?? []).map(({ keys }) => keys?.file)].filter((file) => file !== undefined);
}

const damaged: Rule<SopsFile> = {
  name: 'damaged-sops-file',
  severity: 'error',
  why: 'SOPS signs a file as a whole, so it cannot decrypt one that was edited by hand, or that Git has merged.',
  *check({ path, damage }) {
    const help = 'take the last good one from Git, and change it only with `sops edit`';
    if (damage) yield { at: damage, message: `${path} is damaged`, help };
  },
};

const notEncrypted: Rule<SopsFile> = {
  name: 'not-encrypted',
  severity: 'error',
  why: 'A SOPS file is meant for Git, where anyone could read what is not encrypted. If such a value has been pushed, replace it.',
  *check({ path, at, damage, isEncrypted, entries, exposed }) {
    if (!isEncrypted && !damage) {
      const help = `run \`sops encrypt --in-place ${path}\` in the site's folder`;
      yield { at: [...entries.values()][0]?.key ?? at, message: `${path} is not encrypted`, help };
    }
    for (const value of isEncrypted ? exposed : []) {
      const help = 'take the line out, and add the value with `sops edit`';
      yield { at: value.key, message: `\`${value.path.join('.')}\` is not encrypted`, help };
    }
  },
};

const nestedSecrets: Rule<SecretsFile> = {
  name: 'nested-secrets',
  severity: 'warning',
  why: '`secrets.sops.yaml` has the same names as `.env`, each with one value. siteform reads nothing from a file of another shape.',
  *check({ path, nested, isEncrypted }) {
    if (!nested || !isEncrypted) return;
    yield {
      at: nested.key,
      message: `\`${nested.path[0]}\` holds more than one value, so nothing is read from ${path}`,
      help: "give each variable a line of its own, or rename the file if it is another program's",
    };
  },
};

const secretsDiffer: Rule<SecretsFile> = {
  name: 'secrets-differ',
  severity: 'warning',
  why: "A secret's value goes by the name `TF_VAR_<name>`. One that the site's file lacks must be set wherever the site is deployed.",
  *check({ path, variables, entries, nested, isEncrypted }, { settings: { secrets } }) {
    if (nested || !isEncrypted) return;
    const lacking = new Map([...secrets.values()].map((secret) => [`TF_VAR_${secret.name}`, secret]));
    const others = variables.filter((name) => !lacking.delete(name));
    for (const name of others) {
      const isPrefixed = /^TF_VAR_/i.test(name);
      const bare = [...lacking.values()].map((secret) => secret.name);
      const meant = nearest(name.replace(/^TF_VAR_/i, ''), bare);
      if (!isPrefixed && meant?.toLowerCase() !== name.toLowerCase()) continue;
      lacking.delete(`TF_VAR_${meant}`);
      yield {
        at: lookUp(entries, name).key,
        message: `\`${name}\` is the value of no secret of the site`,
        help: meant ? `rename it to TF_VAR_${meant}, with \`sops edit\`` : 'declare it under `secrets` in site.yaml',
      };
    }
    for (const [variable, { at }] of lacking) {
      yield { at: at.key, message: `${path} has no ${variable}`, help: 'add it with `sops edit`' };
    }
  },
};

export const secretRules: readonly Rule[] = [
  ...rulesForEach(sopsFilesOf, [damaged, notEncrypted]),
  ...rulesFor('secretsFile', [nestedSecrets, secretsDiffer]),
];

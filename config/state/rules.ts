import { didYouMean, oneOf } from '../../lib/wording';
import type { Finding, Rule } from '../diagnostics/rule';
import type { Site } from '../model';
import type { Path, Place } from '../yaml/tree';
import { LOCAL_STATE, placeOf } from './model';
import type { StateSettings } from './schema';
import { stateLeftBehind } from './traces';

const KEYS: Readonly<Record<string, { needs: string[]; takes: string[] }>> = {
  s3: { needs: ['bucket', 'key'], takes: ['region', 'endpoint', 'encrypt', 'lock'] },
  http: { needs: ['address'], takes: ['lock'] },
};
const BACKENDS = ['local', 's3', 'http', 'azurerm', 'consul', 'cos', 'gcs', 'kubernetes', 'oci', 'oss', 'pg', 'remote'];
const CREDENTIAL =
  /^(.*_)?(password|token|secret|secret_key|access_key|encryption_key|customer_key|private_key(_pem)?)$/;
const URL_PASSWORD = /:\/\/[^/@\s]*:[^/\s]+@|\bpassword=/;

/** A rule on the `state` of the sites that have one. */
function onState(check: (state: StateSettings, at: Place) => Iterable<Finding>): Rule['check'] {
  return ({ settings: { state, at } }: Site) => (state ? check(state, at.get('state')) : []);
}

function* texts(value: unknown, path: Path = []): Iterable<[Path, string]> {
  if (typeof value === 'string') yield [path, value];
  else if (value) for (const [key, item] of Object.entries(value)) yield* texts(item, [...path, key]);
}

const badSettings: Rule = {
  name: 'bad-state-settings',
  severity: 'error',
  why: 'A setting that the backend lacks or ignores would put the state somewhere other than where the site says.',
  check: onState(function* (state, at) {
    const { backend, encryption, terraform, ...own } = state;
    const { needs = [], takes = [] } = Object.hasOwn(KEYS, backend) ? (KEYS[backend] ?? {}) : {};
    if (!BACKENDS.includes(backend)) {
      const help = didYouMean(backend, BACKENDS) ?? `use ${oneOf(BACKENDS)}`;
      yield { at: at.get('backend'), message: `there is no backend \`${backend}\``, help };
      return;
    }
    for (const key of needs.filter((key) => !(key in own))) {
      yield { at, message: `the ${backend} backend needs \`${key}\``, help: `give it a \`${key}\``, missing: key };
    }
    for (const key of Object.keys(own).filter((key) => ![...needs, ...takes].includes(key))) {
      const owners = Object.entries(KEYS).filter(([, keys]) => [...keys.needs, ...keys.takes].includes(key));
      yield {
        at: at.get(key),
        message: `\`${key}\` has no effect on the ${backend} backend`,
        help: `set \`backend\` to ${oneOf(owners.map(([name]) => name))}, or put the backend's own settings under \`terraform\``,
        missing: 'backend',
      };
    }
    if (backend === 'local' && terraform) {
      const message = "local state is always the site's terraform.tfstate";
      yield { at: at.get('terraform'), message, help: 'remove `terraform`, or name a `backend`', missing: 'backend' };
    }
    if (encryption && !encryption.passphrase && !encryption.previous_passphrase) {
      const help = 'give it `passphrase: { secret: name }`';
      yield { at: at.get('encryption'), message: '`encryption` has no passphrase', help, missing: 'passphrase' };
    }
    // OpenTofu would evaluate these, and Terraform would not undo an escape, so no spelling suits both.
    for (const [path] of [...texts(state)].filter(([, text]) => /[$%]\{/.test(text))) {
      yield {
        at: at.get(...path),
        message: "a backend's settings cannot hold `${` or `%{`",
        help: 'write the value out',
      };
    }
  }),
};

const credentialInState: Rule = {
  name: 'credential-in-state-settings',
  severity: 'error',
  why: "A backend's settings are committed, and copied into the stack and into plans. Every backend reads its credentials from variables of its own.",
  check: onState(function* (state, at) {
    for (const [path, text] of texts(state)) {
      const isCredential = path[0] === 'terraform' && CREDENTIAL.test(String(path.at(-1)));
      if (!isCredential && !URL_PASSWORD.test(text)) continue;
      const place = at.get(...path);
      at.source.hide(place.start, place.end);
      yield {
        at: place,
        message: `\`${path.at(-1)}\` holds a credential`,
        help: "move it to the backend's own variable, such as AWS_SECRET_ACCESS_KEY, TF_HTTP_PASSWORD or PGPASSWORD",
      };
    }
  }),
};

export const STATE_NOT_MOVED: Rule = {
  name: 'state-not-moved',
  severity: 'error',
  why: 'Terraform would find no state in the new place, take the site for new, and try to make everything again, with new cluster secrets.',
  *check({ name, dir, settings: { state = LOCAL_STATE, at } }) {
    const earlier = stateLeftBehind(dir, state);
    if (!earlier) return;
    yield {
      at: at.get('state'),
      message: `\`state\` has changed, and the state is still in ${placeOf(earlier)}`,
      help: `run \`siteform move-state ${name}\`, or undo the change`,
    };
  },
};

export const stateRules: readonly Rule[] = [badSettings, credentialInState, STATE_NOT_MOVED];

import { renderDiagnostics } from '../../../config/diagnostics/render';
import { KEY_NAMES } from '../../../config/talos/key-names';
import { merged } from '../../../lib/records';
import { diagnose, exampleText, testRule } from '../../support/sites';

const ENC = 'ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]';
const SOPS = `sops: { mac: "${ENC}", unencrypted_suffix: _unencrypted }`;

function jobs(backups: string, more = '') {
  return {
    'proxmox.yaml': `
      cluster: { templates: { a: 9000, b: 9001 } }
      storages:
        tank: { type: zfspool }
        local: { type: dir }
        vault: { type: pbs }
        nas: { type: nfs, nodes: [a] }
      backups:
        ${backups.trim().replace(/\n */g, '\n        ')}
      defaults: { vms: { node: a, storage: tank } }
      vms:
        db: { vmid: 101 }
        ${more}
    `,
  };
}
const job = (storage = 'vault', rest = '') => `{ storage: ${storage}, schedule: daily, guests: [db]${rest} }`;

describe('backup jobs', () => {
  testRule(
    'no-backup',
    'a guest in none',
    jobs(`one: ${job()}`, 'web: { vmid: 102«|, ignore_warnings: [no-backup]» }'),
  );
  testRule('unknown-machine', 'and no more', jobs('one: { storage: vault, schedule: daily, guests: [«bd|db»] }'));
  testRule('bad-schedule', "cron's", jobs('one: { storage: vault, schedule: "«0 2 * * *|02:00»", guests: [db] }'));
  testRule('unknown-storage', 'of a job', jobs(`one: ${job('«valt|vault»')}`));
  testRule('bad-backup-storage', 'one of disks', jobs(`one: ${job('«tank|vault»')}`));
  testRule(
    'bad-backup-storage',
    'out of reach',
    jobs('one: { storage: nas, schedule: daily, guests: ["*"] } # here', 'web: { vmid: 102, node: «b|a» }'),
  );
  testRule(
    'bad-backup-storage',
    'disks on PBS',
    jobs('one: { storage: vault, schedule: daily, guests: ["*"] }', 'web: { vmid: 102, storage: «vault|tank» }'),
  );
  testRule('bad-job-name', 'too long', jobs(`«${'x'.repeat(37)}|${'x'.repeat(36)}»: ${job()}`));
  testRule('invalid-value', 'keeping none', jobs(`one: ${job('vault', ', keep: { last: «0|1» }')}`));
  testRule('backup-on-own-node', 'alone', jobs(`one: ${job('local')} # here\n«|two: ${job()}»`));
  testRule(
    'pruned-by-other-job',
    'on one storage',
    jobs(`one: ${job('vault', ', keep: { weekly: 4 }')}\ntwo: ${job('«vault|nas»', ', keep: { daily: 7 }')}`),
  );
  testRule(
    'pruned-by-other-job',
    'of one that keeps all',
    jobs(`one: ${job('vault', '«, keep: { last: 1 }|»')}\ntwo: ${job()}`),
  );
});

describe('secrets.sops.yaml', () => {
  const file = (text: string) => ({ 'secrets.sops.yaml': text, 'site.yaml': 'secrets: { token: {} }' });
  testRule('not-encrypted', 'as a whole', file(`TF_VAR_token: «hunter2|${ENC}\n${SOPS}»`));
  testRule(
    'not-encrypted',
    'a line added by hand',
    file(`TF_VAR_token: ${ENC}\n«HCLOUD_TOKEN|note_unencrypted»: hunter2\n${SOPS}`),
  );
  testRule('damaged-sops-file', 'by a merge', file(`TF_VAR_token: ${ENC}\n«<<<<<<< HEAD\n|»${SOPS}`));
  testRule('secrets-differ', 'a misspelt name', file(`TF_VAR_«tokn|token»: ${ENC}\nHCLOUD_TOKEN: ${ENC}\n${SOPS}`));
  testRule('secrets-differ', 'no prefix', file(`«|TF_VAR_»token: ${ENC}\n${SOPS}`));
  testRule('secrets-differ', 'a value that is lacking', {
    'site.yaml': 'secrets: { «token: {}|» }',
    'secrets.sops.yaml': SOPS,
  });
  testRule('nested-secrets', "another program's", file(`«stringData:\n  a|TF_VAR_token»: ${ENC}\n${SOPS}`));

  test.each(['TF_VAR_token: hunter2', 'TF_VAR_token=hunter2', 'a: [hunter2', `a: hunter2\n${SOPS}`])(
    'shows no value of %j',
    (text) => {
      const said = renderDiagnostics(diagnose(file(text)), 'text');
      expect([said.includes('error['), said.includes('hunter2')]).toEqual([true, false]);
    },
  );
});

describe("a Talos cluster's keys", () => {
  const paths = KEY_NAMES.map(([name]) =>
    name.split('.').reduceRight<unknown>((inner, key) => ({ [key]: inner }), ENC),
  );
  const whole = `${Object.entries(paths.reduce(merged, {}) as object)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
    .join('')}${SOPS}`;
  const site = (keys: string, files = {}) => ({
    'talos.yaml': `${exampleText('proxmox-talos', 'talos.yaml')}    ${keys}\n`,
    'keys.yaml': whole,
    ...files,
  });
  const options = { example: 'proxmox-talos' };

  testRule('missing-file', 'no such file', site('keys: «key|keys».yaml'), options);
  testRule(
    'bad-keys-file',
    'a file of something else',
    site('keys: «other|keys».yaml', { 'other.yaml': `a: ${ENC}\n${SOPS}` }),
    options,
  );
  testRule(
    'not-encrypted',
    'in the clear',
    site('keys: keys.yaml', { 'keys.yaml': whole.replace('cluster:', '«|»cluster:').replace(SOPS, `«|${SOPS}»`) }),
    options,
  );
});

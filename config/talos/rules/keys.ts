import type { Rule } from '../../diagnostics/rule';
import { MISSING_FILE } from '../../folder/rules';
import { KEY_NAMES } from '../key-names';
import type { TalosCluster } from '../model';

const missingKeys: Rule<TalosCluster> = {
  ...MISSING_FILE,
  *check({ keys, at }) {
    if (!keys || keys.file) return;
    const help =
      'write the file first, from `siteform keys` for a cluster that runs, or else from `talosctl gen secrets`';
    yield { at: at.get('keys'), message: `the site has no file \`${keys.path}\``, help };
  },
};

const badKeysFile: Rule<TalosCluster> = {
  name: 'bad-keys-file',
  severity: 'error',
  why: "`keys` names what `talosctl gen secrets` or talhelper's `gensecret` writes, encrypted with SOPS. Each cluster needs its own.",
  *check(cluster, { talos }) {
    const { keys, at } = cluster;
    if (!keys?.file?.isEncrypted) return;
    const { entries } = keys.file;
    const lacking = KEY_NAMES.map(([name]) => name).find((name) => {
      const [section = '', ...rest] = name.split('.');
      // A cluster has one of the two ways to encrypt its Secrets.
      return !name.endsWith('encryptionsecret') && !entries.get(section)?.textAt(...rest);
    });
    const first = talos?.clusters.find((other) => other.keys?.file?.at.source === keys.file?.at.source);
    if (first && first !== cluster) {
      const message = `\`${first.name}\` has these keys already`;
      yield {
        at: at.get('keys'),
        first: first.at.get('keys'),
        message,
        help: 'make others with `talosctl gen secrets`',
      };
    } else if (lacking) {
      const help = 'name the file with the keys of the cluster, such as talsecret.sops.yaml';
      yield { at: at.get('keys'), message: `${keys.path} has no \`${lacking}\``, help };
    }
  },
};

export const keyRules = [missingKeys, badKeysFile];

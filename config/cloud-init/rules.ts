import { nearest } from '../../lib/wording';
import { type Finding, type Rule, rulesForEach } from '../diagnostics/rule';
import type { Source } from '../yaml/source';
import { isNull, type Place } from '../yaml/tree';
import { type Content, contentsOf, hasMarker } from './content';
import { KEYS } from './listed-names';

function* badCommands(config: Place, key: string): Iterable<Finding> {
  const list = config.get(key);
  if (!config.has(key) || isNull(list.node)) return;
  if (list.node.kind !== 'list') {
    yield { at: list, message: `\`${key}\` is not a list`, help: 'put `- ` before each command' };
  }
  for (const at of list.items) {
    const { node } = at;
    const isWord = node.kind === 'scalar' && !node.quoted && /^(true|false|yes|no|on|off|\d+)$/i.test(node.text);
    if (node.kind !== 'map' && !isWord) continue;
    const message = `YAML does not read this command as text, and cloud-init then runs none of \`${key}\``;
    yield { at, message, help: 'put quotes around the whole command' };
  }
}

function unmarked(source: Source): Finding {
  return {
    at: source.span(0),
    message: 'cloud-init skips a file that does not begin with one of its markers',
    help: 'make its first line `#cloud-config`, or `#!/bin/sh` for a script',
  };
}

/** Ignition, Talos, and the likes of `#kairos-config`. */
const OTHER_READER = /^\s*\{[^]*"ignition"|^version: "?v1alpha1|^#\w+-config/m;

const notRun: Rule<Content> = {
  name: 'bad-cloud-init',
  severity: 'error',
  why: 'cloud-init says so only in its log, and runs only once: a corrected file does not reach a machine that exists.',
  *check({ source, config, isStock }) {
    if (source && isStock && !hasMarker(source)) yield unmarked(source);
    if (!config || isNull(config.node)) return;
    if (config.node.kind !== 'map' && source) {
      const help = 'write `key: value`, with a space after the colon';
      yield { at: config, message: 'a cloud-config is a map', help };
    }
    for (const key of ['bootcmd', 'runcmd']) yield* badCommands(config, key);
  },
};

const doubtful: Rule<Content> = {
  name: 'doubtful-cloud-init',
  severity: 'warning',
  why: 'cloud-init skips a key that it does not know, a file without a path, and the whole of a snippet that it cannot read.',
  *check({ source, config, syntaxError, isStock, at: first }) {
    if (source && !isStock && !hasMarker(source) && !OTHER_READER.test(source.text)) yield unmarked(source);
    if (config?.node.kind === 'list') return;
    if (syntaxError) yield { at: syntaxError.at, first, message: syntaxError.message, help: syntaxError.help };
    const known = KEYS.split(' ');
    for (const [key, at] of config?.entries ?? []) {
      // Any other key may hold an anchor, or be for a module of the image's own.
      const meant = !known.includes(key) && key.length > 4 && nearest(key, known);
      if (!meant) continue;
      yield { at: at.key, first, message: `cloud-init has no key \`${key}\``, help: `did you mean \`${meant}\`?` };
    }
    for (const at of config?.get('write_files').items.filter((file) => !file.has('path')) ?? []) {
      yield { at, first, message: 'this file has no `path`', help: 'give it one' };
    }
  },
};

/** Whether the settings may make this user, with some key. What siteform cannot read is taken to. */
function keepsLogin({ machine, source, config }: Content): boolean {
  // On Hetzner a list is added to siteform's, and anything else replaces it.
  if (!source) return !config?.has('users') || config.get('users').node.kind === 'list';
  if (!config) return !/^\s*#!/.test(source.text) || source.text.includes('authorized_keys');
  const hasKeys = /ssh.authorized.keys|ssh.import.id|authorized_keys/.test(source.text);
  // A user that the machine names for itself may be the image's own.
  return hasKeys && (machine.at.has('ssh', 'user') || source.text.split(/[^\w.-]+/).includes(machine.ssh.user));
}

const dropsLogin: Rule<Content> = {
  name: 'user-data-drops-login',
  severity: 'warning',
  why: 'User data takes the place of the user and keys that siteform sets. Ansible then cannot log in, and the machine has to be made again.',
  *check(content, { managed, settings }) {
    const { machine, isUserData, source, at } = content;
    if (!isUserData || !settings.steps || !managed.includes(machine) || keepsLogin(content)) return;
    yield {
      at: source ? at : at.get('users'),
      message: `with this, the machine gets no user \`${machine.ssh.user}\` with the site's keys`,
      help: source
        ? "name it as `vendor_data`, which adds to siteform's settings"
        : "write a list, which adds to siteform's",
    };
  },
};

export const cloudInitRules: readonly Rule[] = rulesForEach(contentsOf, [notRun, doubtful, dropsLogin]);

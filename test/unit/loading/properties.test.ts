import { App } from 'cdktf';
import fc from 'fast-check';
import { readdirSync } from 'node:fs';
import { parse, stringify } from 'yaml';
import { loadSite } from '../../../config/load';
import { packageRoot } from '../../../lib/package-root';
import { SiteStack } from '../../../stacks/site-stack';
import { seeded } from '../../support/properties';
import { exampleDir, exampleText, siteOf, writeSite } from '../../support/sites';
import { outDirOf, synth, writtenFiles } from '../../support/synth';

const EXAMPLES = readdirSync(`${packageRoot}/sites`);
const filesOf = (example: string) => readdirSync(exampleDir(example)).filter((file) => file.endsWith('.yaml'));

function reversed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(reversed);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, item]) => [key, reversed(item)])
      .reverse(),
  );
}

/** As text, so that the order of keys counts. */
const output = (...site: Parameters<typeof siteOf>) => {
  const model = siteOf(...site);
  synth(model);
  return writtenFiles(model);
};

test.each(EXAMPLES)('%s gives the same bytes in another folder and with its keys reversed', (example) => {
  const files = filesOf(example).map((file) => [file, stringify(reversed(parse(exampleText(example, file))))]);
  expect(output(Object.fromEntries(files), { example })).toEqual(output({}, { example }));
});

test.each(EXAMPLES)("%s gives the same bytes without synth's shortcuts", (example) => {
  const [fast, plain] = [siteOf({}, { example }), siteOf({}, { example })];
  const app = new App({ outdir: outDirOf(plain), stackTraces: false, skipValidation: true });
  new SiteStack(app, plain);
  app.synth();
  synth(fast);
  expect(writtenFiles(fast)).toEqual(writtenFiles(plain));
});

test('any valid site synthesizes to the same bytes, whatever its key order', () => {
  const optional = { requiredKeys: [] };
  const shared = {
    description: fc.string({ unit: 'grapheme' }),
    pool: fc.constantFrom('a', 'a/b', 'c.d'),
    tags: fc.array(fc.constantFrom('x', 'y', '1.0')),
    started: fc.boolean(),
    protect: fc.boolean(),
    cores: fc.integer({ min: 1, max: 64 }),
    memory_mb: fc.integer({ min: 16, max: 99999 }),
    startup: fc.record({ order: fc.nat(9), up_delay_s: fc.nat(99) }, optional),
    nics: fc.record({ net0: fc.record({ vlan: fc.integer({ min: 1, max: 4094 }) }), net1: fc.constant({}) }, optional),
  };
  const vm = fc.record(
    { ...shared, tpm: fc.boolean(), cloud_init: fc.boolean(), models_disk_gb: fc.integer({ min: 1, max: 999 }) },
    optional,
  );
  const container = fc.record(
    { ...shared, privileged: fc.boolean(), mounts: fc.constant({ mp0: { path: '/a', size_gb: 1 } }) },
    optional,
  );
  const name = fc.stringMatching(/^[a-z0-9]{1,4}(\.[a-z0-9]{1,3})?$/);
  const guests = fc.uniqueArray(
    fc.tuple(name, fc.oneof(fc.tuple(fc.constant('vms'), vm), fc.tuple(fc.constant('containers'), container))),
    { selector: ([name]) => name, maxLength: 6 },
  );

  fc.assert(
    fc.property(guests, (list) => {
      const file: any = {
        cluster: { templates: { node: 9000 }, lxc_template: 'local:vztmpl/a.tar.zst' },
        vms: {},
        containers: {},
      };
      list.forEach(
        ([name, [kind, settings]], index) =>
          (file[kind][name] = { node: 'node', storage: 'ssd', vmid: 100 + index, ...settings }),
      );
      expect(output({ 'proxmox.yaml': stringify(reversed(file)) })).toEqual(
        output({ 'proxmox.yaml': stringify(file) }),
      );
    }),
    seeded(15),
  );
});

test('any damaged site gives diagnostics at real lines or a stack, and never an exception', () => {
  const targets = EXAMPLES.flatMap((example) => filesOf(example).map((file) => ({ example, file })));
  const junk = fc.constantFrom(
    '',
    '[]',
    '{}',
    'null',
    '-1',
    '0',
    'x',
    '"*"',
    'true',
    '[x]',
    '{ x: y }',
    '1.5',
    '10.0.0.1/33',
    'constructor',
    '*a',
    ': ',
    '\t',
    '"',
  );
  fc.assert(
    fc.property(
      fc.constantFrom(...targets),
      fc.array(fc.tuple(fc.nat(), fc.option(junk)), { minLength: 1, maxLength: 3 }),
      ({ example, file }, damage) => {
        let text = exampleText(example, file);
        for (const [position, replacement] of damage) {
          // Either one word is replaced, or its line is dropped.
          const words = [...text.matchAll(replacement === null ? /^.*\n/gm : /(?<!#.*)[^\s,:[\]{}#]+/g)];
          const { index, 0: word } = words[position % words.length] ?? { index: 0, 0: '' };
          text = text.slice(0, index) + (replacement ?? '') + text.slice(index + word.length);
        }
        const { site, diagnostics } = loadSite(writeSite({ [file]: Buffer.from(text) }, { example }));
        if (site) expect(synth(site).terraform).toBeDefined();
        else expect(diagnostics).toContainEqual(expect.objectContaining({ severity: 'error' }));
        for (const { line, column, message, help } of diagnostics) {
          expect(Math.min(line, column)).toBeGreaterThan(0);
          expect(`${message} ${help}`).not.toMatch(/undefined|\[object|NaN/);
        }
      },
    ),
    seeded(100),
  );
});

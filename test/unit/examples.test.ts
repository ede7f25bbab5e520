import Ajv from 'ajv';
import { toMatchFile } from 'jest-file-snapshot';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { packageRoot } from '../../lib/package-root';
import { schemaFile, schemaFiles } from '../../operations/reference/json-schema';
import { diagnose, exampleDir, exampleText, siteOf } from '../support/sites';
import { synth, writtenInventory } from '../support/synth';

expect.extend({ toMatchFile });

const EXAMPLES = readdirSync(join(packageRoot, 'sites'));
const SNAPSHOTS = join(__dirname, '__snapshots__/examples');
// Read before any test runs, since outside CI a missing snapshot is written.
const snapshots = readdirSync(SNAPSHOTS);

const schemas = schemaFiles();
const ajv = new Ajv({ strict: false });
const fitsSchema = (stem: string, data: unknown) => {
  if (!ajv.getSchema(stem)) ajv.addSchema(JSON.parse(schemas[schemaFile(stem)]!), stem);
  return ajv.validate(stem, data);
};

/** Without CDKTF's notes, and without the digest that changes with any edit to a role. */
function essentials(json: unknown) {
  const clean = (key: string, value: unknown) => (key === '//' ? undefined : key === 'roles' ? '(digest)' : value);
  return `${JSON.stringify(json, clean, 1)}\n`;
}

test('every example has a snapshot, and every snapshot an example', () => {
  expect(snapshots.sort()).toEqual(EXAMPLES.map((example) => `${example}.json`).sort());
});

describe.each(EXAMPLES)('%s', (example) => {
  test('has no problems', () => {
    expect(diagnose({}, { example })).toEqual([]);
  });

  test('matches its snapshot', () => {
    const site = siteOf({}, { example });
    const made = { stack: synth(site), inventory: JSON.parse(writtenInventory(site)) };
    expect(essentials(made)).toMatchFile(join(SNAPSHOTS, `${example}.json`));
  });

  test('fits the schemas for editors', () => {
    for (const file of readdirSync(exampleDir(example)).filter((file) => file.endsWith('.yaml'))) {
      fitsSchema(file.replace('.yaml', ''), parse(exampleText(example, file)));
      expect(ajv.errors).toBeNull();
    }
  });
});

test('the schemas for editors refuse a wrong key or type, and take anchors, nulls and inherited keys', () => {
  expect(fitsSchema('proxmox', { vms: { one: { memory: 1 } } })).toBe(false);
  expect(fitsSchema('proxmox', { vms: { one: { cores: 'many' } } })).toBe(false);
  expect(fitsSchema('proxmox', { 'x-base': {}, images: null, vms: { one: { vmid: 100, pool: null } } })).toBe(true);
});

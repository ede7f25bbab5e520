import Ajv from 'ajv';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { packageRoot } from '../../lib/package-root';
import { schemaFile, schemaFiles } from '../../operations/reference/json-schema';
import { diagnose, exampleDir, exampleText, siteOf } from '../support/sites';
import { synth, writtenInventory } from '../support/synth';

const schemas = schemaFiles();
const ajv = new Ajv({ strict: false });
const fitsSchema = (stem: string, data: unknown) => {
  if (!ajv.getSchema(stem)) ajv.addSchema(JSON.parse(schemas[schemaFile(stem)]!), stem);
  return ajv.validate(stem, data);
};

/** Without CDKTF's notes, and without the digest that changes with any edit to a role. */
function essentials(json: unknown) {
  const clean = (key: string, value: unknown) => (key === '//' ? undefined : key === 'roles' ? '(digest)' : value);
  return JSON.stringify(json, clean, 1);
}

describe.each(readdirSync(join(packageRoot, 'sites')))('%s', (example) => {
  test('has no problems', () => {
    expect(diagnose({}, { example })).toEqual([]);
  });

  test('matches its snapshots', () => {
    const site = siteOf({}, { example });
    expect(essentials(synth(site))).toMatchSnapshot('stack');
    expect(essentials(JSON.parse(writtenInventory(site)))).toMatchSnapshot('inventory');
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

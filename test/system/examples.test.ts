import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeAsRoot, Network } from '../support/network';
import { Project } from '../support/terraform';
import { ROOT, TOOLS } from '../support/tools';

const EXAMPLES = readdirSync(join(ROOT, 'sites'));

describeAsRoot('the real tools', () => {
  let network: Network;
  beforeAll(async () => (network = await Network.create()));
  afterAll(() => network.close());

  test.each(EXAMPLES)('OpenTofu and Terraform validate %s', async (example) => {
    await expect(new Project(network, EXAMPLES).validate(example)).resolves.toBeUndefined();
  });

  test.each(['proxmox', 'hcloud'])('pinning %s again from the real provider changes nothing', async (name) => {
    const copy = join(network.dir, name, 'providers');
    cpSync(join(ROOT, 'providers'), copy, { recursive: true, filter: (path) => !path.includes('generated') });
    const pinned = JSON.parse(readFileSync(join(copy, `schemas/${name}.json`), 'utf8'));
    const blank = (blocks: object) => Object.fromEntries(Object.keys(blocks).map((type) => [type, {}]));
    const schema = {
      resource_schemas: blank(pinned.schema.resource_schemas),
      data_source_schemas: blank(pinned.schema.data_source_schemas),
    };
    writeFileSync(join(copy, `schemas/${name}.json`), JSON.stringify({ ...pinned, schema }));

    await network.run('node', [join(copy, 'pin.mjs'), pinned.source, pinned.version]);
    expect(JSON.parse(readFileSync(join(copy, `schemas/${name}.json`), 'utf8'))).toEqual(pinned);
  });

  test('cdktn, in place of cdktf, gives the same stacks', async () => {
    const project = new Project(network, EXAMPLES);
    const cdktn = join(TOOLS, 'cdktf/node_modules/cdktn');
    project.write(
      'alias.js',
      `const Module = require('node:module');
       const resolve = Module._resolveFilename;
       const constructs = require.resolve('constructs', { paths: [${JSON.stringify(cdktn)}] });
       Module._resolveFilename = (name, ...rest) =>
         resolve(name === 'constructs' ? constructs : name.replace(/^cdktf(?=$|\\/)/, ${JSON.stringify(cdktn)}), ...rest);`,
    );
    await project.siteform(['synth', '--out', 'old']);
    await project.siteform(['synth', '--out', 'new'], { env: { NODE_OPTIONS: '--require ./alias.js' } });

    for (const example of EXAMPLES) {
      const [old, fork] = ['old', 'new'].map((out) => JSON.parse(project.read(`${out}/stacks/${example}/cdk.tf.json`)));
      expect(fork['//'].metadata.version).not.toBe(old['//'].metadata.version);
      expect({ ...fork, '//': null }).toEqual({ ...old, '//': null });
    }
  });
});

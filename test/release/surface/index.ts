import { createRequire } from 'node:module';
import { join } from 'node:path';
import { readJson } from '../pins';
import { ansibleOf } from './ansible';
import { withRepository } from './checkout';
import { commandsOf } from './commands';
import { jsonOutputsOf } from './json';
import { stacksOf } from './stacks';
import { type Surface, terms } from './terms';

/**
 * Each part of the surface, read from a built checkout. The same code reads a release when it is pinned, and today's
 * build when it is tested. `examples` is the folder of that release's example sites.
 */
export const SURFACES: Record<string, (checkout: string, examples: string) => Surface> = {
  package: packageOf,
  commands: commandsOf,
  'json-outputs': jsonOutputsOf,
  rules: rulesOf,
  ansible: ansibleOf,
  stacks: (checkout) => stacksOf(checkout, join(checkout, 'sites')),
};

function packageOf(checkout: string): Surface {
  const { bin, exports } = readJson(checkout, 'package.json');
  const library = createRequire(join(checkout, 'package.json'))(`./${exports['.'].default}`);
  return {
    programs: terms(Object.keys(bin)),
    'entry points': terms(Object.keys(exports)),
    exports: terms(Object.entries(library).map(([name, value]) => `${name}: ${typeof value}`)),
  };
}

function rulesOf(checkout: string, examples: string): Surface {
  const listed = withRepository(checkout, examples, ({ siteform }) => siteform(['explain']));
  return { explain: terms(listed.trim().split('\n')) };
}

// Writes the generated pages of the manual. A test fails while they are out of date.
import { createRequire } from 'node:module';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const requireBuilt = createRequire(join(root, 'dist/'));
requireBuilt('./operations/init/init').writeFiles(root, requireBuilt('./cli/manual').generatedPages());

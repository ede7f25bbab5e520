import { dirname } from 'node:path';

/** The folder that holds siteform's `package.json`, `ansible/` and example sites, in a checkout or in `node_modules`. */
export const packageRoot = dirname(require.resolve('siteform/package.json'));

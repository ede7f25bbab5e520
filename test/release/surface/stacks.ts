import { readdirSync } from 'node:fs';
import { readJson } from '../pins';
import { withRepository } from './checkout';
import { type Surface, terms } from './terms';

/** The Terraform addresses and outputs that a checkout gives each of these sites. It throws if one has errors. */
export function stacksOf(checkout: string, sites: string): Surface {
  return withRepository(checkout, sites, ({ dir, siteform }) => {
    siteform(['synth']);
    const stacks = readdirSync(sites).map((site) => {
      const stack = readJson(dir, 'cdktf.out/stacks', site, 'cdk.tf.json');
      return [site, terms([...addressesIn(stack), ...outputsIn(stack)])];
    });
    return Object.fromEntries(stacks);
  });
}

function addressesIn({ resource }: any): string[] {
  return Object.entries<object>(resource).flatMap(([type, blocks]) =>
    Object.entries(blocks).flatMap(([name, { for_each, count }]) => {
      const address = `${type}.${name}`;
      if (count !== undefined) return [`${address}[count]`];
      if (typeof for_each === 'string') return [`${address}[for_each]`];
      return for_each ? Object.keys(for_each).map((key) => `${address}[${key}]`) : [address];
    }),
  );
}

function outputsIn({ output }: any): string[] {
  return Object.entries<any>(output).flatMap(([name, { value }]) => [
    `output.${name}`,
    ...Object.keys(typeof value === 'object' ? value : {}).map((key) => `output.${name}.${key}`),
  ]);
}

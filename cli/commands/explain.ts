import type { Command } from 'commander';
import { ruleCatalog } from '../../config/rules';
import { SiteformError } from '../../lib/errors';
import { didYouMean } from '../../lib/wording';
import { doctorRules } from '../../operations/doctor/rules';

export function addExplain(program: Command): void {
  program
    .command('explain')
    .description('say why a rule exists')
    .argument('[rule]', "the name in a diagnostic's brackets (default: list them all)")
    .action((name?: string) => {
      const rules = [...ruleCatalog(), ...doctorRules];
      const names = [...new Set(rules.map((rule) => rule.name))].sort();
      if (name === undefined) return console.log(names.join('\n'));

      const rule = rules.find((rule) => rule.name === name);
      if (rule)
        return console.log(
          `${rule.name} (${rule.severity})\n\n${rule.why.replace(/(.{1,100})(?: |$)/g, '$1\n').trimEnd()}`,
        );
      const help = didYouMean(name, names) ?? '`siteform explain` lists them';
      throw new SiteformError(`there is no rule \`${name}\`: ${help}`, 2);
    });
}

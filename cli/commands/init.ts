import type { Command } from 'commander';

export function addInit(program: Command): void {
  program
    .command('init')
    .description('start a repository of your own: a site, cdktf.json, editor schemas and workflows')
    .argument('[dir]', 'where to start it', '.')
    .option('--example <name>', 'the example site to start from', 'minimal')
    .action(async (dir: string, { example }: { example: string }) => {
      const { init } = await import('../../operations/init/init');
      const { written, kept, warnings } = init(dir, example);
      for (const file of written) console.log(`Wrote ${file}`);
      for (const file of kept) console.log(`Kept  ${file}`);
      for (const warning of warnings) console.error(`warning: ${warning}`);
      const steps = [
        ...(dir === '.' ? [] : [`cd ${dir}`]),
        ...(written.includes('package.json') ? ['npm install'] : []),
        `edit sites/${example}/ to match your hardware, and put your own key in ssh_keys`,
        'npx --no siteform check',
      ];
      console.log(`\nNext:\n${steps.map((step) => `  ${step}`).join('\n')}`);
    });
}

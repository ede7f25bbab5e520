import type { Command } from 'commander';

export function addSchemas(program: Command): void {
  program
    .command('schemas')
    .description('write the JSON Schemas for editors to schemas/, as after an upgrade')
    .argument('[dir]', 'the repository', '.')
    .action(async (dir: string) => {
      const [{ schemaFiles }, { writeFiles }] = await Promise.all([
        import('../../operations/reference/json-schema'),
        import('../../operations/init/init'),
      ]);
      const files = schemaFiles();
      writeFiles(dir, files);
      for (const file of Object.keys(files)) console.log(`Wrote ${file}`);
    });
}

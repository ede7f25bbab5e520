import { ruleCatalog } from '../config/rules';
import { doctorRules } from '../operations/doctor/rules';
import { commandsPage, formatPage, rulesPage } from '../operations/reference/pages';
import { COMMANDS } from './commands';
import { createProgram } from './program';

/** The generated pages of the manual, by their path in the repository. */
export function generatedPages(): Record<string, string> {
  return {
    'docs/reference/format.md': formatPage(),
    'docs/reference/rules.md': rulesPage({ check: ruleCatalog(), doctor: doctorRules }),
    'docs/reference/commands.md': commandsPage(createProgram(COMMANDS)),
  };
}

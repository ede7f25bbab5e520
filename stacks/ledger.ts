import { TerraformResource, type TerraformStack } from 'cdktf';
import type { Site } from '../config/model';
import { LEDGER, ownershipOf } from '../config/state/ledger';
import { literal, named } from '../constructs/terraform';

/** Notes whose state this is. `siteform up` adds to the note, and a plain deploy stops if it is another site's. */
export function addLedger(stack: TerraformStack, site: Site): void {
  const ownership = ownershipOf(site);
  const [name, marks] = [ownership.site, ownership.marks].map((text) => literal(JSON.stringify(text)));
  const noted = 'jsondecode(self.input)';
  const ledger = new TerraformResource(stack, LEDGER.name, {
    terraformResourceType: LEDGER.type,
    lifecycle: {
      ignoreChanges: ['input'],
      postcondition: [
        {
          condition: `\${${noted}.site == ${name} || ${noted}.marks == ${marks}}`,
          errorMessage:
            `This state is that of the site \${${noted}.site}. If the folder is a copy, give it a state of its own. ` +
            'If it was renamed, `siteform up` says how to go on.',
        },
      ],
    },
  });
  named(ledger, LEDGER.name).addOverride('input', literal(JSON.stringify(ownership)));
}

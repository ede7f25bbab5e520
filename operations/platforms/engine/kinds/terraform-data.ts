import { actionOf } from '../../../review/changes';
import { HARMLESS, type Kind } from '../../../review/kind';

/** These only keep order or notes, but for two: a removal runs when it goes, and so does the end of a step that was cut short. */
export const bookkeeping: Kind = {
  ...HARMLESS,
  type: 'terraform_data',
  label: 'bookkeeping',
  role: 'bookkeeping',
  declaredIn: () => [],
  runs({ name, index, change: { actions } }, plan) {
    const [, removal] = /^removal-(.*)/.exec(name) ?? [];
    if (removal && actions.includes('delete')) return [{ step: removal, note: `for ${index}` }];
    const [, step] = /^step-(.*)-finished$/.exec(name) ?? [];
    const work = step && plan.resource_changes?.find(({ address }) => address === `null_resource.step-${step}`);
    return work && !actionOf(work) && actions.includes('create') ? [{ step, note: 'it did not finish' }] : [];
  },
};

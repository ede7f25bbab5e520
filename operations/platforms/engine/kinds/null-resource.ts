import { differencesOf } from '../../../review/differences';
import { HARMLESS, type Kind } from '../../../review/kind';

/** A step runs when its resource is made. */
export const step: Kind = {
  ...HARMLESS,
  type: 'null_resource',
  label: 'step',
  role: 'step',
  declaredIn: () => [],
  runs(resource) {
    const { actions, before } = resource.change;
    if (!actions.includes('create')) return [];
    const reasons = differencesOf(resource, true).flatMap(({ path }) => /^triggers\.(.*)/.exec(path)?.[1] ?? []);
    const why = reasons.length > 0 ? `changed: ${reasons.join(', ')}` : 'it did not finish';
    return [{ step: resource.name.replace(/^step-/, ''), note: before ? why : undefined }];
  },
};

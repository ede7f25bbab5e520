import type { SavedPlan } from '../../clients/engine/engine';
import type { Message } from '../../clients/engine/formats';
import type { Session } from './session';

const VERBS: Readonly<Record<string, readonly [doing: string, done: string]>> = {
  create: ['creating', 'created'],
  update: ['changing', 'changed'],
  delete: ['destroying', 'destroyed'],
};

/** Applies a plan, and tells of each thing as it goes. */
export async function applyWithProgress({ things, engine, redactor }: Session, plan: SavedPlan): Promise<void> {
  const tell = ({ type, hook }: Message): void => {
    if (!hook) return;
    if (type === 'provision_progress' && !hook.output?.startsWith('Executing: ')) {
      console.log(redactor.redact(`    ${hook.output ?? ''}`).trimEnd());
    }
    const { kind, name } = things.at(hook.resource.addr);
    const isStep = kind.role === 'step';
    const [doing, done] = isStep
      ? hook.action === 'create'
        ? ['running', 'ran']
        : []
      : (VERBS[hook.action ?? ''] ?? []);
    if (kind.role === 'bookkeeping' || !doing) return;
    const [subject, seconds] = [`${kind.label} ${name}`, hook.elapsed_seconds ?? 0];
    if (type === 'apply_start') console.log(`  ${doing} ${subject}`);
    if (type === 'apply_progress' && !isStep && seconds % 30 === 0)
      console.log(`  still ${doing} ${subject} (${seconds} s)`);
    if (type === 'apply_complete') console.log(`  ${done} ${subject} (${seconds} s)`);
    if (type === 'apply_errored') console.log(`  failed at ${doing} ${subject}`);
  };
  for (const warning of await engine.apply(plan, tell)) {
    if (!plan.warnings.includes(warning) && !warning.startsWith('Applied changes may be incomplete'))
      console.error(`warning: ${warning}`);
  }
}

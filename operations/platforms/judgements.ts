import type { Judgement } from './platform';

/** Judgements of different changes, as one. */
export function joined(judgements: readonly Judgement[]): Required<Omit<Judgement, 'cost'>> & Pick<Judgement, 'cost'> {
  const all = <T>(pick: (judgement: Judgement) => readonly T[] | undefined): T[] =>
    judgements.flatMap((judgement) => pick(judgement) ?? []);
  return {
    changes: all(({ changes }) => changes),
    refusals: all(({ refusals }) => refusals),
    warnings: all(({ warnings }) => warnings),
    protectedByHand: all(({ protectedByHand }) => protectedByHand),
    down: all(({ down }) => down),
    waking: all(({ waking }) => waking),
    cost: judgements.find(({ cost }) => cost)?.cost,
  };
}

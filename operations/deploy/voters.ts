import { instancesIn, type State } from '../../clients/engine/state';
import { kubernetesClusters } from '../../config/kubernetes/clusters';
import { type Voters, votersIn } from '../review/quorum';
import type { Things } from '../review/things';

/** A state that has lost a machine has also lost whether it votes. Where one is taken back, the site's word counts. */
export function regainVoters(state: State, draft: State, things: Things): void {
  const known = instancesIn(state);
  const takenBack = [...instancesIn(draft).keys()]
    .filter((address) => !known.has(address) && things.isMachine(address))
    .map((address) => things.at(address).name);
  const recorded = votersIn(state.outputs?.voters?.value, things.site);

  const regained = kubernetesClusters(things.site).flatMap(({ name, voters }) => {
    const declared = voters.map(({ machine }) => machine.name);
    const back = declared.filter((voter) => takenBack.includes(voter));
    return back.length > 0 ? [[name, [...new Set([...(recorded[name] ?? declared), ...back])]]] : [];
  });
  if (regained.length === 0) return;
  const value: Voters = { ...recorded, ...Object.fromEntries(regained) };
  draft.outputs = { ...draft.outputs, voters: { value, type: ['map', ['list', 'string']] } };
}

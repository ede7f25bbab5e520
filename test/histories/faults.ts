// What goes wrong with nodes, commands and the state.
import { NODES } from './site';
import { type Mishap, type Move, type Moves, STATE, type World } from './world';

/** The first is the endpoint. One at a time, or Proxmox would have no quorum. */
const toggleNode: Moves = (world) => {
  const toggle = (node: string): Move => [
    `${node} goes ${world.isOnline(node) ? 'offline' : 'online'}`,
    () => (world.pve.nodes.get(node)!.online = !world.isOnline(node)),
  ];
  const offline = NODES.filter((node) => !world.isOnline(node));
  return (offline.length > 0 ? offline : NODES.slice(1)).map(toggle);
};

const mishap =
  (is: Mishap['is']): Moves =>
  (world) =>
    (world.mishap ? [] : [0, 1, 2, 3, 4, 6]).map((after) => [
      `a command will meet ${is === 'kill' ? 'a kill' : 'an API error'} at its write number ${after + 1}`,
      () => (world.mishap = { is, after }),
    ]);

function putState(world: World, text?: string) {
  world.lab.loseState();
  if (text !== undefined) world.lab.project.write(STATE, text);
  world.isStateStale = true;
  for (const guest of world.ownGuests) world.forgotten.add(guest);
}

const loseState: Moves = (world) => (world.state ? [['the state is lost', () => putState(world)]] : []);

const staleState: Moves = (world) =>
  world.oldStates
    .slice(-3)
    .map((text, at, { length }) => [`the state goes back by ${length - at}`, () => putState(world, text)]);

/** Each with its weight. */
export const FAULTS = new Map<Moves, number>([
  [toggleNode, 3],
  [mishap('error'), 4],
  [mishap('kill'), 4],
  [loseState, 2],
  [staleState, 2],
]);

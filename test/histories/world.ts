// The model: what has really happened in one history, whatever siteform makes of it.
import { existsSync } from 'node:fs';
import type { Guest } from '../stand-ins/proxmox';
import { Lab } from '../system/deploy/lab';
import { type Ground, sectionsOf } from './ground';
import type { Run } from './run';
import { filesOf, type Machine, slotsOf, VAULT } from './site';

export const STATE = 'sites/lab/terraform.tfstate';
/** Takes the volumes of other VMIDs, as a CSI driver makes them. */
export const SHARED_STORAGE = 'ceph';

/** One thing that can happen next. */
export type Move = readonly [description: string, make: () => unknown];
/** Lists the moves of one sort that are possible now. */
export type Moves = (world: World) => Move[];

/** What goes wrong in the next command that gets so far. */
export interface Mishap {
  readonly is: 'error' | 'kill';
  /** How many of its writes go well first. */
  readonly after: number;
}

export class World {
  /** The guests that siteform has made for the site, or that were restored from one. All others are strangers. */
  readonly made = new Map<Guest, Machine>();
  /** The machines that have lost their guest or a volume by hand since the site was last up. */
  readonly robbed = new Set<Machine>();
  /** The guests that a lost or stale state may not know of. */
  readonly forgotten = new Set<Guest>();
  /** Whether the state may differ from what the last command left. */
  isStateStale = false;
  /** Whether it ever was, so that siteform may not know what the site once made beside its guests. */
  hasLostGround = false;
  readonly ground: Ground = { hasStorage: false, hasBridge: false, hasFirewall: false, version: 0 };
  /** The state before each command. */
  readonly oldStates: string[] = [];
  mishap?: Mishap;
  lastRun?: Run;
  readonly log: string[] = [];
  readonly counts = { steps: 0, deploys: 0, commands: 0 };
  private numbers = 11;

  private constructor(
    readonly lab: Lab,
    public machines: Machine[],
  ) {}

  static async create(machines: Machine[]) {
    const world = new World(await Lab.create(''), machines);
    world.pve.storages.add(SHARED_STORAGE, { type: 'rbd', options: { monhost: '10.0.10.9' } });
    world.pve.storages.add(VAULT, { type: 'pbs', content: ['backup'] });
    world.lab.network.env.TF_VAR_token = 'the-token-of-the-cluster';
    return world;
  }

  get pve() {
    return this.lab.pve;
  }

  /** Those on nodes that are online, but for the templates. */
  get guests() {
    return this.pve
      .vmids()
      .map((vmid) => this.pve.guest(vmid))
      .filter(({ node }) => this.isOnline(node));
  }

  /** Those that exist. */
  get ownGuests() {
    return [...this.made.keys()].filter((guest) => this.pve.guests.get(guest.vmid) === guest);
  }

  get state() {
    return existsSync(this.lab.project.path(STATE)) ? this.lab.project.read(STATE) : undefined;
  }

  /** The newest, where a lost state has left it an older one too. */
  guestOf(machine: Machine) {
    return this.ownGuests.findLast((guest) => this.made.get(guest) === machine);
  }

  isOnline(node: string) {
    return this.pve.nodes.get(node)!.online;
  }

  /** Whether a voter does its work. */
  votes(machine: Machine) {
    const guest = this.guestOf(machine);
    return guest?.status === 'running' && this.isOnline(guest.node);
  }

  /** Whether its guest may be deleted or replaced: a cluster does not come back from the loss of two voters. */
  canSpare(machine: Machine | undefined) {
    const others = this.machines.filter((each) => each.isVoter && each !== machine);
    return !machine?.isVoter || others.every((each) => this.guestOf(each)?.vmid === each.vmid);
  }

  /** The lowest that the site does not use. A stranger may have it. */
  spareVmid({ mayBeHeld } = { mayBeHeld: false }) {
    const used = [...this.machines, ...(mayBeHeld ? this.ownGuests : this.pve.guests.values())].map(({ vmid }) => vmid);
    let vmid = 101;
    while (used.includes(vmid)) vmid++;
    return vmid;
  }

  /** Higher than any before, so that no name returns and no volume shrinks. */
  nextNumber() {
    return ++this.numbers;
  }

  writeSite() {
    this.hasLostGround ||= this.isStateStale;
    for (const [name, text] of Object.entries(filesOf(this.machines, sectionsOf(this.ground))))
      this.lab.project.write(`sites/lab/${name}`, text);
    for (const machine of this.machines) for (const slot of slotsOf(machine)) machine.claimed.add(slot);
  }
}

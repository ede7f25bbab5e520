import { matches } from '../config/machines/selection';
import type { Site } from '../config/model';
import { SiteformError } from '../lib/errors';
import { AREAS } from './areas';
import { guestSteps } from './guest';
import { namesOn, routeTo } from './routes';
import type { Area, Removal, Step } from './step';

export interface PlannedStep extends Step {
  /** The names of the site's steps that it follows. */
  readonly after: readonly string[];
}

export interface StepPlan {
  /** Each after those that it follows. */
  readonly steps: readonly PlannedStep[];
  readonly removals: readonly Removal[];
}

/** The steps that a site needs. With `steps: false` they are the same, and only the deploy leaves them out. */
export function planSteps(site: Site, areas: readonly Area[] = AREAS): StepPlan {
  const work = areas.map((area) => area(site));
  const services = work.flatMap(({ steps = [] }) => steps).filter(hasHosts);
  const awaited = services.filter((step) => step.beforeMachines?.length).flatMap((step) => sshHostsOf(site, step));
  const guests = guestSteps(site, new Set(awaited)).filter(hasHosts);

  const steps = [...guests, ...services];
  const followed = (step: Step, other: Step): boolean =>
    (step.after ?? []).some((pattern) => matches(pattern, other.name)) ||
    (guests.includes(other) && !guests.includes(step) && sshHostsOf(site, step).some((host) => host in other.hosts));
  const planned = steps.map((step) => ({
    ...step,
    after: steps.filter((other) => other !== step && !other.manual && followed(step, other)).map(({ name }) => name),
  }));
  return { steps: inOrder(planned), removals: work.flatMap(({ removals = [] }) => removals) };
}

/** The nodes and machines that a step needs to be up: those that it logs in to, and those that it jumps through. */
export function sshHostsOf(site: Site, { hosts, local, reaches = [], beforeMachines = [] }: Step): string[] {
  const targets = [...(local ? [] : Object.keys(hosts)), ...reaches];
  const all = new Set(targets.flatMap((name) => namesOn(routeTo(site, name))));
  // A step cannot wait for a jump host that waits for it. One that is there already still serves.
  return [...all].filter((name) => !beforeMachines.includes(name));
}

function hasHosts({ hosts }: Step): boolean {
  return Object.keys(hosts).length > 0;
}

function inOrder(steps: readonly PlannedStep[]): PlannedStep[] {
  const ordered = new Map<string, PlannedStep>();
  while (ordered.size < steps.length) {
    const waiting = steps.filter(({ name }) => !ordered.has(name));
    const ready = waiting.filter(({ after }) => after.every((name) => ordered.has(name)));
    // What prepares for the machines is listed first, as it runs first.
    const next = ready.find((step) => step.beforeMachines?.length || step.beforeResources?.length) ?? ready[0];
    if (!next)
      throw new SiteformError(`steps share a name, or wait for each other: ${waiting.map(({ name }) => name)}`);
    ordered.set(next.name, next);
  }
  return [...ordered.values()];
}

// What Hetzner offered in September 2026. The offer changes, so a name that is missing here only gives a warning.
import { nthIn } from '../../lib/addresses';

export const ZONES = ['eu-central', 'us-east', 'us-west', 'ap-southeast'] as const;
export type Zone = (typeof ZONES)[number];
export type Architecture = 'x86' | 'arm';

export const LOCATIONS: ReadonlyMap<string, Zone> = new Map([
  ['fsn1', 'eu-central'],
  ['nbg1', 'eu-central'],
  ['hel1', 'eu-central'],
  ['ash', 'us-east'],
  ['hil', 'us-west'],
  ['sin', 'ap-southeast'],
]);

export interface ServerType {
  readonly cores: number;
  readonly memoryGb: number;
  readonly diskGb: number;
  readonly locations: readonly string[];
}

const EUROPE = ['fsn1', 'nbg1', 'hel1'];

function family(locations: string[], sizes: Record<string, [number, number, number]>): [string, ServerType][] {
  return Object.entries(sizes).map(([name, [cores, memoryGb, diskGb]]) => [
    name,
    { cores, memoryGb, diskGb, locations },
  ]);
}

export const SERVER_TYPES: ReadonlyMap<string, ServerType> = new Map([
  ...family(EUROPE, { cx23: [2, 4, 40], cx33: [4, 8, 80], cx43: [8, 16, 160], cx53: [16, 32, 320] }),
  ...family(EUROPE, { cax11: [2, 4, 40], cax21: [4, 8, 80], cax31: [8, 16, 160], cax41: [16, 32, 320] }),
  ...family([...EUROPE, 'sin'], {
    cpx12: [1, 2, 40],
    cpx22: [2, 4, 80],
    cpx32: [4, 8, 160],
    cpx42: [8, 16, 320],
    cpx52: [12, 24, 480],
    cpx62: [16, 32, 640],
  }),
  ...family(['ash', 'hil'], {
    cpx11: [2, 2, 40],
    cpx21: [3, 4, 80],
    cpx31: [4, 8, 160],
    cpx41: [8, 16, 240],
    cpx51: [16, 32, 360],
  }),
  ...family([...LOCATIONS.keys()], {
    ccx13: [2, 8, 80],
    ccx23: [4, 16, 160],
    ccx33: [8, 32, 240],
    ccx43: [16, 64, 360],
    ccx53: [32, 128, 600],
    ccx63: [48, 192, 960],
  }),
]);

/** Whether a type was sold in a location once. Its servers there keep running. */
export function isRetired(serverType: string, location: string): boolean {
  return /^cpx[1-5]1$/.test(serverType) && [...EUROPE, 'sin'].includes(location);
}

export function architectureOf(serverType: string): Architecture {
  return serverType.startsWith('cax') ? 'arm' : 'x86';
}

export const LOAD_BALANCER_TYPES = {
  lb11: { services: 5, targets: 25 },
  lb21: { services: 15, targets: 75 },
  lb31: { services: 30, targets: 150 },
} as const;

/** In one network. */
export const MOST_SERVERS = 100;

/** The only router that a server can call. It passes packets on by the network's routes. */
export function gatewayOf(networkCidr: string): string {
  return nthIn(networkCidr, 1);
}

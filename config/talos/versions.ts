import { minorOf } from '../../lib/versions';

/** The oldest and newest Kubernetes minor that each Talos minor runs, as of August 2026. */
export const KUBERNETES_BY_TALOS: ReadonlyMap<number, readonly [number, number]> = new Map([
  [9, [27, 32]],
  [10, [28, 33]],
  [11, [29, 34]],
  [12, [30, 35]],
  [13, [31, 36]],
  [14, [32, 37]],
]);

/** The configuration contracts that siteform writes. The pinned provider knows none after 1.13. */
export const CONTRACTS = { oldest: 9, newest: 13 };

/** From 1.12 the host name is a document of its own, so every configuration has several. */
export function hasHostnameDocument(configVersion: string): boolean {
  return minorOf(configVersion) >= 12;
}

/** The provider would write its newest for any later one, and something else once it has learnt that. */
export function writtenContract(configVersion: string): string {
  return minorOf(configVersion) > CONTRACTS.newest ? `v1.${CONTRACTS.newest}` : configVersion;
}

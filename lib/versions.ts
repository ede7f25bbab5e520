/** 12 for `v1.12` and `v1.12.2`. */
export function minorOf(version: string): number {
  return Number(version.split('.')[1]);
}

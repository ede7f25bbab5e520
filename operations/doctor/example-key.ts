import type { Problem, RuleInfo } from '../../config/diagnostics/rule';
import type { Site } from '../../config/model';

/** The one in the example sites. `check` lets it pass, so that they load as they are. */
const KEY = 'AAAAC3NzaC1lZDI1NTE5AAAAIJ9EuCSNVPB0b1vXWdwT8ArJZ2eUVmswjvAvUmGhvRRL';

export const EXAMPLE_KEY: RuleInfo = {
  name: 'example-key',
  severity: 'warning',
  why: "The examples' SSH key is a placeholder. A machine that is made with it admits a key that is not yours, and may admit none that is.",
};

export function exampleKeysIn({ settings, machines }: Site): Problem[] {
  if (![...machines.values()].some(({ takesSshKeys }) => takesSshKeys)) return [];
  return settings.at
    .get('ssh_keys')
    .items.filter((item) => item.textAt()?.includes(KEY))
    .map((at) => ({ rule: EXAMPLE_KEY, at, message: "this is the examples' key", help: 'put your own in its place' }));
}

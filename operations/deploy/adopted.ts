import { type Plan, VM } from '../../clients/engine/formats';
import { SiteformError } from '../../lib/errors';
import type { Repair } from './repairs';
import type { Sighting } from './survey';

/**
 * A VM that names no SCSI controller has an `lsi`, which the provider imports as nothing. With the VM's first update it
 * would put its own default in that place, whatever `ignore_changes` says, and the guest might no longer find its disk.
 */
export function controllerRepairs(sightings: readonly Sighting[], { resource_changes: changes = [] }: Plan): Repair[] {
  return sightings.flatMap(({ name, address, declared, recorded, live }) => {
    const { type, change } = changes.find((each) => (each.previous_address ?? each.address) === address) ?? {};
    if (!declared?.adopt || type !== VM || change?.actions.join() !== 'update' || change.after?.scsi_hardware)
      return [];
    if (!recorded) {
      throw new SiteformError(
        `\`${name}\` names no SCSI controller, and to change it while adopting it would give it another.\n` +
          `Adopt it as it is first, or run \`qm set ${live.vmid} --scsihw lsi\`.`,
      );
    }
    const message = `\`${name}\` names no SCSI controller. It is recorded as \`lsi\`, so that it keeps that one.`;
    return { address, message, apply: () => void (recorded.attributes.scsi_hardware = 'lsi') };
  });
}

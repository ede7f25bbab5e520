import { isStarted } from '../config/availability/domains';
import { MODELS_DIR } from '../config/llamacpp/model-files';
import type { Machine } from '../config/machines/model';
import type { Site } from '../config/model';
import { MODELS_DISK } from '../config/proxmox/spec/vm';
import { hostsOf, type Step, type Variables } from './step';

/**
 * The steps that look after the managed machines. A machine that others wait for, such as one that runs their
 * storage, cannot share a step with them, and so is in `guest-first`.
 */
export function guestSteps(site: Site, awaited: ReadonlySet<string>): Step[] {
  const running = site.managed.filter(isStarted);
  const step = (name: string, description: string, isAwaited: boolean): Step => {
    const machines = running.filter((machine) => awaited.has(machine.name) === isAwaited);
    return {
      name,
      description,
      playbook: 'guest.yml',
      hosts: hostsOf(machines, (machine) => guestVariables(site, machine)),
      groups: { guests: machines.map((machine) => machine.name) },
    };
  };
  return [
    step('guest-first', 'The same as `guest`, on the machines that others wait for', true),
    step('guest', 'Keep SSH keys, time zone, `os` settings and the models disk current', false),
  ];
}

function guestVariables({ settings }: Site, machine: Machine): Variables {
  const { packages, sysctl, swap, upgrades } = machine.os ?? {};
  const isContainer = machine.kind === 'container';
  const models = machine.kind === 'vm' && machine.modelsDiskGb ? machine.disks[MODELS_DISK] : undefined;
  return {
    // The one that was given the keys when the machine was made.
    guest_user: isContainer ? 'root' : machine.takesSshKeys ? settings.adminUser : machine.ssh.user,
    guest_ssh_keys: settings.sshKeys,
    guest_timezone: settings.timezone,
    guest_packages: packages,
    guest_sysctl: sysctl,
    // A container's swap is its host's to give.
    guest_swap: isContainer ? undefined : swap,
    guest_upgrades: upgrades,
    guest_models_disk: models && {
      device: `/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_${models.serial ?? `drive-${MODELS_DISK}`}`,
      path: MODELS_DIR,
      size_gb: models.sizeGb,
    },
  };
}

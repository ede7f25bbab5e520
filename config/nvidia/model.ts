import { byName } from '../format/file';
import type { K3s, K3sCluster, K3sNode } from '../k3s/model';
import type { Machine } from '../machines/model';
import { matches } from '../machines/selection';
import type { Site } from '../model';
import type { Card } from '../proxmox/model/vm';
import { type CardDescription, describeCard, GENERATIONS, isNvidiaGpu } from './cards';
import { chooseDriver, type Driver } from './driver';

/** An NVIDIA card in a VM. */
export interface Gpu extends Card, CardDescription {}

export interface Membership {
  readonly cluster: K3sCluster;
  readonly node: K3sNode;
}

/** A machine whose cards siteform makes usable, because it is in a k3s cluster or serves a model from them. */
export interface GpuMachine {
  readonly machine: Machine;
  readonly gpus: readonly Gpu[];
  /** Absent when no one driver serves them all. */
  readonly driver?: Driver;
  readonly member?: Membership;
  /** The cards that Kubernetes hands out. */
  readonly scheduled: readonly Gpu[];
}

/** In the order of their slots. A vGPU is left out, as it takes a licensed driver. */
export function gpusOf(machine: Machine): Gpu[] {
  if (machine.kind !== 'vm') return [];
  const stated = GENERATIONS.find((generation) => generation === machine.driverGeneration);
  return machine.cards
    .filter(({ device, mapping }) => isNvidiaGpu(device) && !mapping.mdev)
    .map((card) => {
      const described = describeCard({ ...card.mapping, id: card.device.id });
      return { ...card, ...described, generation: described.generation ?? stated };
    });
}

/** Cards of unknown generation are passed over here, and reported by a rule. */
export function driverFor(gpus: readonly Gpu[]): Driver | undefined {
  return chooseDriver(gpus.flatMap(({ generation }) => generation ?? []));
}

export function membershipOf(k3s: K3s | undefined, machine: Machine): Membership | undefined {
  for (const cluster of k3s?.clusters ?? []) {
    const node = cluster.members.find((member) => member.machine === machine);
    if (node) return { cluster, node };
  }
  return undefined;
}

function gpuMachine(machine: Machine, k3s: K3s | undefined): GpuMachine {
  const gpus = gpusOf(machine);
  const member = membershipOf(k3s, machine);
  const scheduled = gpus.filter(({ mapping }) =>
    member?.cluster.scheduledGpus.some(({ pattern }) => matches(pattern, mapping.name)),
  );
  return { machine, gpus, driver: driverFor(gpus), member, scheduled };
}

export function gpuMachines({ k3s, llamacpp }: Site): GpuMachine[] {
  const serving = llamacpp?.instances.filter(({ gpus }) => gpus.length > 0).map(({ machine }) => machine);
  return [...new Set([...(k3s?.machines ?? []), ...(serving ?? [])])]
    .filter((machine) => gpusOf(machine).length > 0)
    .sort(byName)
    .map((machine) => gpuMachine(machine, k3s));
}

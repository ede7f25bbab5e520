import { didYouMean, oneOf } from '../../lib/wording';
import { type Finding, type Rule, type RuleInfo, rulesForEach } from '../diagnostics/rule';
import type { Machine } from '../machines/model';
import { matches } from '../machines/selection';
import type { Place } from '../yaml/tree';
import { GENERATIONS } from './cards';
import { driverFor, type Gpu, type GpuMachine, gpuMachines, gpusOf } from './model';

const label = ({ mapping, name, generation }: Gpu): string => `\`${mapping.name}\` (${name}, ${generation})`;

export const NO_SUCH_GPU: RuleInfo = {
  name: 'no-such-gpu',
  severity: 'error',
  why: 'A name or pattern that matches no card is most likely misspelt. And a server that lists `gpus` does not fall back to the CPU, so each of its machines needs a card that matches.',
};

/** A finding for each pattern that matches no card of the machines. `owner` is how the message names them. */
export function unmatchedGpus(
  patterns: readonly { readonly pattern: string; readonly at: Place }[],
  machines: readonly Machine[],
  owner: string,
): Finding[] {
  const cards = [...new Set(machines.flatMap(gpusOf).map(({ mapping }) => mapping.name))];
  return patterns
    .filter(({ pattern }) => !cards.some((card) => matches(pattern, card)))
    .map(({ pattern, at }) => {
      const advice = cards.length > 0 ? `use ${oneOf(cards)}` : 'add a PCI mapping to `gpus` of a VM';
      const help = didYouMean(pattern, cards) ?? advice;
      return { at, message: `no NVIDIA card of ${owner} matches \`${pattern}\``, help, missing: pattern };
    });
}

const noScheduledGpu: Rule = {
  ...NO_SUCH_GPU,
  check: ({ k3s }) =>
    (k3s?.clusters ?? []).flatMap(({ name, members, scheduledGpus }) =>
      unmatchedGpus(
        scheduledGpus,
        members.map(({ machine }) => machine),
        `the cluster \`${name}\``,
      ),
    ),
};

const unknownGpu: Rule<GpuMachine> = {
  name: 'unknown-gpu',
  severity: 'error',
  why: "The driver and the container image follow from a card's generation, and the memory check from its size. siteform knows both for common PCI ids, and guesses neither.",
  *check({ gpus }) {
    for (const { device, mapping } of gpus.filter(({ generation }) => !generation)) {
      yield {
        at: device.at.get('id'),
        message: `siteform does not know the NVIDIA card \`${device.id}\``,
        help: `give \`${mapping.name}\` its \`vram_mb\`, and a \`generation\`: ${oneOf(GENERATIONS)}`,
        missing: 'generation',
      };
    }
  },
};

const noCommonDriver: Rule<GpuMachine> = {
  name: 'no-common-driver',
  severity: 'error',
  why: 'A machine loads one NVIDIA driver. Branch 580 is the last for Maxwell, Pascal and Volta, and only its proprietary module serves them, while Blackwell needs the open one. Kepler ends with branch 470.',
  *check({ machine, gpus, driver }) {
    if (driver) return;
    for (const [index, gpu] of gpus.entries()) {
      const other = gpus.slice(0, index).find((earlier) => !driverFor([earlier, gpu]));
      if (!other) continue;
      yield {
        at: gpu.at,
        first: other.at,
        message: `no one driver serves both ${label(other)} and ${label(gpu)} in \`${machine.name}\``,
        help: 'give one of the cards to another VM',
      };
      return;
    }
  },
};

const gpuTooOld: Rule<GpuMachine> = {
  name: 'gpu-too-old',
  severity: 'error',
  why: 'Kepler ends with driver 470 and CUDA 11. NVIDIA has no such packages for current systems, and llama.cpp has no such image.',
  *check({ machine, gpus, driver }) {
    const old = driver && !driver.cuda && gpus.find(({ generation }) => generation === 'kepler');
    if (!old) return;
    yield {
      at: old.at,
      message: `${label(old)} needs driver ${driver.branch}, which siteform cannot install on \`${machine.name}\``,
      help: 'give the card to a VM that is in no k3s cluster and serves no model',
    };
  },
};

const secureBoot: Rule<GpuMachine> = {
  name: 'gpu-with-secure-boot',
  severity: 'warning',
  why: "DKMS builds NVIDIA's kernel module on the machine. Secure Boot refuses it until someone enrols the machine's key at the console.",
  *check({ machine }) {
    if (machine.kind !== 'vm' || !machine.secureBoot) return;
    yield {
      at: machine.at.get('secure_boot'),
      message: `Secure Boot on \`${machine.name}\` will refuse NVIDIA's kernel module`,
      help: 'remove `secure_boot`, or enrol /var/lib/dkms/mok.pub with `mokutil --import`',
    };
  },
};

const gpuMayChange: Rule<GpuMachine> = {
  name: 'gpu-may-change',
  severity: 'warning',
  why: 'Pods and containers are tied to the UUID of a card. A VM that fails over gets another card, and they cannot start until the steps have run again.',
  *check({ machine, gpus, scheduled }, { llamacpp }) {
    const pinned = llamacpp?.instances.some((each) => each.machine === machine && each.gpus.length > 0);
    const moves = gpus.find(({ mapping, device }) => mapping.devices.some(({ node }) => node !== device.node));
    if (machine.kind !== 'vm' || !machine.ha || !moves || !(pinned || scheduled.length > 0)) return;
    yield {
      at: machine.at.get('ha'),
      message: `after a failover, \`${moves.mapping.name}\` is another card than the one that \`${machine.name}\` is set up for`,
      help: 'run one VM on each node in place of `ha`, or run the steps `nvidia` and `llamacpp` after each failover',
    };
  },
};

export const nvidiaRules: readonly Rule[] = [
  noScheduledGpu,
  ...rulesForEach(gpuMachines, [unknownGpu, noCommonDriver, gpuTooOld, secureBoot, gpuMayChange]),
];

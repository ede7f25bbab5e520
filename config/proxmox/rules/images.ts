// What well-known images and templates cannot do, as far as their file names tell.
import type { Image, Proxmox, Vm } from '../model';
import { diskImageOf } from '../model/downloads';
import { bySlot } from '../spec/guest';
import type { ProxmoxRule } from './rule';

/** Each VM that is made from an image, with the image's name at its publisher. */
function withImages(proxmox: Proxmox): { vm: Vm; image: Image; file: string }[] {
  return proxmox.vms.flatMap((vm) => {
    const image = diskImageOf(vm, proxmox);
    return image ? { vm, image, file: new URL(image.url).pathname.replace(/.*\//, '') } : [];
  });
}

const OTHER_ARCHITECTURE = /[-_.](arm64|aarch64|armhf|ppc64el|ppc64le|riscv64|s390x)(?=[-_.])/;

const wrongArchitecture: ProxmoxRule = {
  name: 'wrong-architecture',
  severity: 'error',
  why: 'siteform makes x86-64 guests. Proxmox creates one from a file for another processor all the same, and it then cannot boot.',
  *check(proxmox) {
    const templates = proxmox.containers.map(({ template, image = '', at }) => {
      const own = proxmox.images.get(image);
      if (own) return { file: new URL(own.url).pathname.replace(/.*\//, ''), at: own.at.get('url') };
      return { file: template, at: at.has('template') ? at.get('template') : proxmox.cluster.at.get('lxc_template') };
    });
    const images = withImages(proxmox)
      .filter(({ vm }) => !vm.at.has('terraform', 'cpu', 'architecture'))
      .map(({ image, file }) => ({ file, at: image.at.get('url') }));
    for (const { file, at } of [...templates, ...images]) {
      const architecture = OTHER_ARCHITECTURE.exec(file)?.[1];
      if (architecture) yield { at, message: `this file is for ${architecture}`, help: 'use the one for amd64' };
    }
  },
};

/** The CPU types that lack the instructions of x86-64-v2, and those that have them but lack v3's. */
const LEVEL_1 = /^((kvm|qemu)(32|64)|486|pentium\d?|athlon|phenom|core2?duo|Conroe|Penryn|Opteron_G[123])$/;
const LEVEL_2 = /^(x86-64-v2|Nehalem|Westmere|SandyBridge|IvyBridge|Opteron_G[45])/;

function levelNeededBy(file: string): number {
  const release = Number(/^(?:Rocky|AlmaLinux|CentOS-Stream-GenericCloud)-(\d+)\b/.exec(file)?.[1] ?? 0);
  return release >= 10 && !file.includes('x86_64_v2') ? 3 : release >= 9 ? 2 : 1;
}

const oldCpu: ProxmoxRule = {
  name: 'cpu-type-too-old',
  severity: 'error',
  why: 'Talos and Enterprise Linux 9 need the instructions of x86-64-v2, and Enterprise Linux 10 those of v3. Without them the VM never boots.',
  *check(proxmox) {
    const needs = [
      ...proxmox.vms.filter(({ boot }) => boot.kind === 'talos').map((vm) => ({ vm, system: 'Talos', level: 2 })),
      ...withImages(proxmox).map(({ vm, file }) => ({ vm, system: file, level: levelNeededBy(file) })),
    ];
    for (const { vm, system, level } of needs) {
      const { cpuType, at } = vm;
      const has = LEVEL_1.test(cpuType) ? 1 : LEVEL_2.test(cpuType) ? 2 : 3;
      if (has >= level || at.has('terraform', 'kvm_arguments') || at.has('terraform', 'cpu', 'type')) continue;
      yield {
        at: at.get('cpu_type'),
        message: `${system} does not run on \`${cpuType}\``,
        help: `write \`host\`, or \`x86-64-v${level}\` for nodes with different processors`,
      };
    }
  },
};

const imageLacks: ProxmoxRule = {
  name: 'image-lacks-feature',
  severity: 'warning',
  why: "Debian's `genericcloud` image has a kernel without USB, and its `nocloud` image has no cloud-init. The `generic` one has both.",
  *check(proxmox) {
    for (const { vm, image, file } of withImages(proxmox)) {
      const variant = /^debian-\w+(?:-backports)?-(genericcloud|nocloud)-/.exec(file)?.[1];
      const help = `use \`generic\` for \`${variant}\` in the image's URL`;
      const first = image.at.get('url');
      if (variant === 'nocloud' && vm.cloudInit) {
        const message = `\`${image.name}\` has no cloud-init, so its VMs get no user, keys or address`;
        yield { at: first, message, help };
      }
      const hasOtherKernel = vm.os?.packages?.some((name) => name.startsWith('linux-image-'));
      if (variant === 'genericcloud' && bySlot(vm.usb).length > 0 && !hasOtherKernel) {
        const message = `the kernel of \`${image.name}\` has no USB, so the VM will not see this`;
        yield { at: vm.at.get('usb'), first, message, help };
      }
    }
  },
};

const WITHOUT_AGENT = /^debian-\w+(-backports)?-(generic|genericcloud|nocloud)-|-(server|minimal)-cloudimg-/;

const agentNotInstalled: ProxmoxRule = {
  name: 'agent-not-installed',
  severity: 'warning',
  why: "Debian's and Ubuntu's cloud images lack the guest agent. Each plan waits 15 minutes for it to tell a VM's address from DHCP.",
  *check(proxmox) {
    for (const { vm, image, file } of withImages(proxmox)) {
      const { agent, started, nics, snippets, cloudInit } = vm;
      if (!agent || !started || nics.net0?.ip !== 'dhcp' || !WITHOUT_AGENT.test(file)) continue;
      // A snippet that is on Proxmox already, or one that fetches more, may install anything.
      const named = cloudInit ? [cloudInit.userData, cloudInit.vendorData] : [];
      const isOpaque = named.some((id) => id && !snippets.some(({ volumeId }) => volumeId === id));
      const installs = snippets.some(
        ({ installsAgent, source }) => installsAgent || /qemu-guest-agent|#include/.test(source?.text ?? ''),
      );
      if (isOpaque || installs) continue;
      yield {
        at: vm.at.get('agent'),
        message: `\`${image.name}\` has no guest agent, and nothing installs one`,
        help: 'set `cluster.storage_snippets` and give its node an `address`, so that siteform can; or remove `agent`',
        missing: 'storage_snippets',
      };
    }
  },
};

export const imageRules = [wrongArchitecture, oldCpu, imageLacks, agentNotInstalled];

#!/usr/bin/python
"""Checks a node's mapped cards, and sets up the IOMMU and VFIO for them."""

from __future__ import annotations

import re
import socket
from functools import partial
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.pve_entries import OWNER_ARGUMENT, joined, split
from ansible.module_utils.pve_pci import Device, functions_of, mismatch, read_devices
from ansible.module_utils.siteform_files import plan_file, read, write
from ansible.module_utils.siteform_plan import Json, Plan, command, run

DOCUMENTATION = r"""
module: pve_passthrough
short_description: Check a node's mapped cards, and set up the IOMMU and VFIO for them
description:
  - It never reboots. C(reboot_due) lists what a reboot will put right, and C(iommu_off) says that one will not do.
author: siteform
options:
  owner: {description: The site's owner tag., type: str, required: true}
  node: {description: This node's name., type: str, required: true}
  cards: {description: As pve_host_cards., type: list, elements: dict, required: true}
  kernel_options: {description: As pve_host_kernel_options., type: list, elements: str, required: true}
"""

ARGUMENTS: Json = {
    "owner": OWNER_ARGUMENT,
    "node": {"type": "str", "required": True},
    "kernel_options": {"type": "list", "elements": "str", "required": True},
    "cards": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            **{key: {"type": "str", "required": True} for key in ("mapping", "path", "id", "subsystem_id")},
            "iommu_group": {"type": "int", "required": True},
            "mdev": {"type": "bool", "default": False},
            "reserve": {"type": "bool", "default": True},
        },
    },
}

HEADER = "# Written by siteform. Changes are overwritten.\n"
GRAPHICS_MODULES = {"10de": ["nouveau", "nvidia", "nvidiafb"], "1002": ["amdgpu", "radeon"], "8086": ["i915", "xe"]}
SYSTEMD_BOOT_OPTIONS = Path("/etc/kernel/cmdline")
# The first outlives a run that is cut short, so that the next one finishes. The second goes with the next boot.
REBUILD_DUE = Path("/var/lib/siteform/boot-files-outdated")
NOT_YET_BOOTED = Path("/run/siteform/boot-files-changed")


def reservable(plan: Plan, cards: list[Json], devices: list[Device]) -> list[Device]:
    """vfio-pci claims by id, so it gets only ids of which the node keeps no device for itself."""
    wanted = [
        device for card in cards if card["reserve"] and not card["mdev"] for device in functions_of(card, devices)
    ]
    for device in wanted:
        if device.carries_host_traffic:
            plan.warnings.append(f"{device.path} is a port of a bridge or bond. The node loses it when its VM starts.")
    kept = {device.id for device in devices if device not in wanted or device.carries_host_traffic}
    return [device for device in wanted if device.id not in kept]


def vfio_options(path: Path, reserved: list[Device]) -> str | None:
    if not reserved:
        return None
    # The kernel heeds only the last `ids`, so ours repeats those of the files that are read before it.
    earlier = "\n".join(read(other) or "" for other in path.parent.glob("*.conf") if other.name < path.name)
    ids = split(",".join(re.findall(r"^\s*options\s+vfio[-_]pci\s.*?\bids=(\S+)", earlier, re.MULTILINE)))
    # Once vfio-pci has a card, nothing shows which driver would have taken it, so those seen before stay.
    rivals = set(re.findall(r"^softdep (\S+)", read(path) or "", re.MULTILINE))
    for device in reserved:
        ids.add(device.id)
        rivals.update(GRAPHICS_MODULES.get(device.id[:4], []) if device.is_graphics else [])
        rivals.update([device.module] if device.module else [])
    softdeps = "".join(f"softdep {rival} pre: vfio-pci\n" for rival in sorted(rivals - {"vfio_pci"}))
    return f"{HEADER}options vfio-pci ids={joined(ids)}\n{softdeps}"


def plan_boot_files(plan: Plan, name: str, options: list[str] | None, reserved: list[Device]) -> None:
    """Both boot loaders are served wherever their files exist, since Secure Boot moves a node from one to the other."""
    modules = None if options is None else f"{HEADER}vfio\nvfio_iommu_type1\nvfio_pci\n"
    plan_file(plan, Path(f"/etc/modules-load.d/{name}.conf"), modules)
    modprobe = Path(f"/etc/modprobe.d/zz-{name}.conf")
    plan_file(plan, modprobe, vfio_options(modprobe, reserved))

    if Path("/etc/default/grub").exists():
        grub = f'{HEADER}GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT {" ".join(options or [])}"\n'
        plan_file(plan, Path(f"/etc/default/grub.d/{name}.cfg"), grub if options else None)
    # This file names the root file system, so it is only ever added to. Only its first line is read.
    line, _, rest = (read(SYSTEMD_BOOT_OPTIONS) or "").partition("\n")
    missing = [option for option in options or [] if option not in line.split()]
    if line and missing:
        plan_file(plan, SYSTEMD_BOOT_OPTIONS, f"{' '.join([line.rstrip(), *missing])}\n{rest}")


def rebuild(module: AnsibleModule) -> None:
    command(module, "update-initramfs", "-u", "-k", "all")
    if Path("/etc/kernel/proxmox-boot-uuids").exists():
        command(module, "proxmox-boot-tool", "refresh")
    else:
        command(module, "update-grub")
    write(NOT_YET_BOOTED, "")
    REBUILD_DUE.unlink()


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    node, cards = module.params["node"], module.params["cards"]
    host = socket.gethostname().partition(".")[0]
    if host != node:
        plan.refusals.append(f"The address of node {node} leads to {host}. Correct it in proxmox.yaml.")
        return
    devices = read_devices(module, node) if cards else []
    reserved = reservable(plan, cards, devices)
    plan.refusals += [f"On {node}, {problem}" for card in cards if (problem := mismatch(card, devices, reserved))]

    # AMD needs no option, and Intel needs none from kernel 6.8 on. An older kernel may yet be booted.
    needed = ["intel_iommu=on"] if "GenuineIntel" in Path("/proc/cpuinfo").read_text() else []
    plan_boot_files(
        plan, module.params["owner"], [*needed, *module.params["kernel_options"]] if cards else None, reserved
    )
    if plan.changes or REBUILD_DUE.exists():
        plan.actions.insert(0, partial(write, REBUILD_DUE, ""))
        plan.change("The initramfs and the boot loader", "outdated", "rebuilt", partial(rebuild, module))

    # A node whose cards can be passed through as it runs now needs no reboot, whatever was written.
    awaits_boot = bool(plan.changes) or NOT_YET_BOOTED.exists()
    iommu_off = bool(devices) and all(device.iommu_group < 0 for device in devices)
    option_pending = awaits_boot and not set(needed) <= set(Path("/proc/cmdline").read_text().split())
    held = [
        f"the node's {device.module} driver holds {device.path}"
        for device in reserved
        if device.is_graphics and device.module not in (None, "vfio_pci")
    ]
    plan.results["iommu_off"] = iommu_off and not option_pending
    plan.results["reboot_due"] = (["the IOMMU is off"] if iommu_off and option_pending else []) + (
        held if awaits_boot else []
    )
    if held and not awaits_boot:
        plan.warnings.append(
            f"Even after a reboot, {' and '.join(held)}. Proxmox will try to take it when the VM starts."
        )


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

"""A node's PCI devices, and how a site's mappings fit them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_plan import Json
from ansible.module_utils.siteform_pvesh import pvesh_get


@dataclass(frozen=True)
class Device:
    """One function of a card."""

    path: str
    id: str
    subsystem_id: str
    # -1 while the IOMMU is off.
    iommu_group: int
    kind: str
    name: str
    mdev: bool

    @property
    def is_graphics(self) -> bool:
        return self.kind.startswith("0x03")

    @property
    def module(self) -> str | None:
        """The kernel module that drives it now."""
        link = Path("/sys/bus/pci/devices", self.path, "driver/module")
        return link.resolve().name if link.exists() else None

    @property
    def carries_host_traffic(self) -> bool:
        """Whether it is a port of one of the node's bridges or bonds."""
        return any(Path("/sys/bus/pci/devices", self.path).glob("net/*/master"))

    def __str__(self) -> str:
        group = f", iommu_group: {self.iommu_group}" if self.iommu_group >= 0 else ""
        return f'id: "{self.id}", subsystem_id: "{self.subsystem_id}"{group}'


def read_devices(module: AnsibleModule, node: str) -> list[Device]:
    def pair(found: Json, vendor: str, device: str) -> str:
        return f"{found.get(vendor, '')}:{found.get(device, '')}".replace("0x", "")

    return [
        Device(
            path=found["id"],
            id=pair(found, "vendor", "device"),
            subsystem_id=pair(found, "subsystem_vendor", "subsystem_device"),
            iommu_group=int(found["iommugroup"]),
            kind=found["class"],
            name=found.get("device_name", "a device"),
            mdev=bool(found.get("mdev")),
        )
        for found in pvesh_get(module, f"/nodes/{node}/hardware/pci", "--pci-class-blacklist", "")
    ]


def functions_of(card: Json, devices: list[Device]) -> list[Device]:
    """A path without a function stands for all of them."""
    return [device for device in devices if card["path"] in (device.path, device.path.partition(".")[0])]


def mismatch(card: Json, devices: list[Device], reserved: list[Device]) -> str | None:
    """What Proxmox would hold against the mapping when a VM starts, with the values that it would accept."""
    subject = f"PCI mapping {card['mapping']} does not match the hardware"
    device = next(iter(functions_of(card, devices)), None)
    if device and device.id == card["id"] and device.subsystem_id == card["subsystem_id"]:
        if card["mdev"] and not device.mdev:
            return f"{subject}: {device.name} at {card['path']} offers no mediated devices."
        # A reserved card stops offering them at the next boot, when vfio-pci takes it from the vendor's driver.
        if device.mdev and not card["mdev"] and device not in reserved:
            return (
                f"{subject}: {device.name} at {card['path']} offers mediated devices. "
                "Set `mdev: true`, or unload the vendor's host driver."
            )
        if device.iommu_group in (-1, card["iommu_group"]):
            return None

    found = f"{card['path']} is {device.name}, with {device}" if device else f"nothing is at {card['path']}"
    suffix = "" if "." in card["path"] else ".0"
    moved = [
        f' There is a {card["id"]} at path: "{other.path.removesuffix(suffix)}", with {other}.'
        for other in devices
        if other.id == card["id"] and not (device and device.id == card["id"])
    ]
    return f"{subject}: {found}.{''.join(moved)}"

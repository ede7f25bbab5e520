"""Mounts a whole disk, and formats it first only if it is blank."""

from __future__ import annotations

DOCUMENTATION = """
module: guest_disk
short_description: Mount a whole disk, formatting it only if it is blank
description: A disk with a file system is mounted as it is. One that holds anything else is refused.
options:
  device: {description: The disk., type: path, required: true}
  path: {description: Where it is mounted., type: path, required: true}
"""

import os
from functools import partial
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_files import write
from ansible.module_utils.siteform_plan import Failure, Json, Plan, command, run

ARGUMENTS: Json = {"device": {"type": "path", "required": True}, "path": {"type": "path", "required": True}}

MIB = 2**20
FSTAB = Path("/etc/fstab")
NOTHING_FOUND = 2  # blkid's exit status


class Refusal(Failure):
    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason} The disk was left as it is.")


def mounts_at(path: str, line: str) -> bool:
    return not line.lstrip().startswith("#") and line.split()[1:2] == [path]


class Disk:
    def __init__(self, module: AnsibleModule) -> None:
        self.module = module
        self.run = partial(command, module)
        self.device: str = module.params["device"]
        self.path: str = module.params["path"]

    def signature(self) -> dict[str, str]:
        status, found, error = self.module.run_command(["blkid", "--probe", "--output", "export", self.device])
        if status not in (0, NOTHING_FOUND):
            raise Refusal(f"Could not read {self.device}: {error.strip()}.")
        return dict(line.split("=", 1) for line in found.splitlines() if "=" in line)

    def ends_are_zero(self) -> bool:
        """Having no signature is not enough: an encrypted or damaged disk has none either."""
        with open(self.device, "rb") as disk:
            start = disk.read(4 * MIB)
            disk.seek(-MIB, os.SEEK_END)
            return not (start + disk.read()).strip(b"\0")

    def is_mounted(self) -> bool:
        if not os.path.ismount(self.path):
            return False
        source = self.run("findmnt", "--noheadings", "--output", "SOURCE", "--mountpoint", self.path).split()[-1]
        if not os.path.exists(source) or os.stat(source).st_rdev != os.stat(self.device).st_rdev:
            raise Refusal(f"{source} is mounted at {self.path}, where {self.device} belongs.")
        return True

    def has_room(self) -> bool:
        header = dict(
            line.split(":", 1) for line in self.run("dumpe2fs", "-h", self.device).splitlines() if ":" in line
        )
        used = int(header["Block count"]) * int(header["Block size"])
        # ext4 leaves out a last block group that would be too small to use.
        return int(self.run("blockdev", "--getsize64", self.device)) - used > 16 * MIB

    def format(self) -> None:
        # No reserved blocks: nothing of the system's lives here.
        self.run("mkfs.ext4", "-q", "-m", "0", "-L", "models", self.device)

    def grow(self) -> None:
        # resize2fs takes an unmounted file system only after a check. Status 1 says that it mended something.
        if not self.is_mounted() and self.module.run_command(["e2fsck", "-fp", self.device])[0] > 1:
            raise Failure(f"The file system on {self.device} is damaged. Run e2fsck on it.")
        self.run("resize2fs", self.device)

    def add_to_fstab(self) -> None:
        found = self.signature()
        others = [line for line in FSTAB.read_text().splitlines() if not mounts_at(self.path, line)]
        # With nofail, a machine that has lost this disk still boots.
        ours = f"UUID={found['UUID']} {self.path} {found['TYPE']} defaults,discard,nofail 0 2"
        write(FSTAB, "\n".join([*others, ours]) + "\n")

    def mount(self) -> None:
        os.makedirs(self.path, exist_ok=True)
        self.run("mount", "-o", "discard", self.device, self.path)


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    disk = Disk(module)
    if not Path(disk.device).is_block_device():
        raise Failure(f"There is no disk at {disk.device}. If it was just added, restart the machine.")
    mounted, found = disk.is_mounted(), disk.signature()
    if not found and disk.ends_are_zero():
        plan.change(disk.device, "blank", "ext4", disk.format)
    elif found.get("USAGE") != "filesystem" or "PTTYPE" in found:
        held = "a partition table" if "PTTYPE" in found else found.get("TYPE", "data of no known kind")
        raise Refusal(f"{disk.device} holds {held}. If that is not needed, run mkfs.ext4 on the whole disk.")
    elif found["TYPE"] == "ext4" and disk.has_room():
        plan.change(f"The file system on {disk.device}", "smaller than the disk", "grown", disk.grow)

    listed = [line.split()[0] for line in FSTAB.read_text().splitlines() if mounts_at(disk.path, line)]
    if listed != [f"UUID={found.get('UUID')}"]:
        plan.change(f"{disk.path} in {FSTAB}", ", ".join(listed) or "absent", disk.device, disk.add_to_fstab)
    if not mounted:
        if os.path.isdir(disk.path) and os.listdir(disk.path):
            plan.warnings.append(f"The files in {disk.path} are now hidden under the disk, and still take up space.")
        plan.change(disk.path, "not mounted", "mounted", disk.mount)


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

"""Where a node keeps the files of its storages."""

from __future__ import annotations

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_plan import command
from ansible.module_utils.siteform_pvesh import pvesh_get


class Files:
    def __init__(self, module: AnsibleModule, node: str) -> None:
        self.module = module
        self.node = node
        # Asking also mounts a network storage. Without that, files would land under its mount point.
        self.active = {found["storage"] for found in pvesh_get(module, f"/nodes/{node}/storage") if found.get("active")}
        self.folders: dict[str, Path] = {}

    def locate(self, volume: str, findings: list[str]) -> Path | None:
        """Adds to the findings if the node lacks the volume's storage."""
        prefix, _, name = volume.partition("/")
        if volume.partition(":")[0] not in self.active:
            findings.append(f"{volume} cannot be put on {self.node}, where its storage is not available.")
            return None
        if prefix not in self.folders:
            self.folders[prefix] = Path(command(self.module, "pvesm", "path", volume).strip()).parent
        return self.folders[prefix] / name

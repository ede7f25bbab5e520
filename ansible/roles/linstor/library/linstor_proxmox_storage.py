#!/usr/bin/python
"""Gives Proxmox a storage for each LINSTOR resource group."""

from __future__ import annotations

from functools import partial

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.linstor_api import key
from ansible.module_utils.siteform_plan import Json, Plan, run
from ansible.module_utils.siteform_pvesh import flags, pvesh, pvesh_get
from ansible.module_utils.siteform_storages import erasure, unknown_storages

DOCUMENTATION = r"""
module: linstor_proxmox_storage
short_description: Give Proxmox a storage for each LINSTOR resource group
description:
  - Runs on any node of the Proxmox cluster. It removes no storage, and leaves settings that it does not name.
author: siteform
options:
  controller: {description: The controller's address., type: str, required: true}
  names: {description: The storages and their resource groups., type: list, elements: str, required: true}
  nodes: {description: The nodes that can use them., type: list, elements: str, required: true}
"""

ARGUMENTS: Json = {
    "controller": {"type": "str", "required": True},
    "names": {"type": "list", "elements": "str", "required": True},
    "nodes": {"type": "list", "elements": "str", "required": True},
}


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    existing = {entry["storage"]: entry for entry in pvesh_get(module, "/storage")}
    settings = {
        "controller": module.params["controller"],
        "content": "images,rootdir",
        "nodes": ",".join(sorted(module.params["nodes"])),
    }
    for name in module.params["names"]:
        subject, entry = f"Proxmox storage {name}", existing.get(name)
        if entry is None:
            options = {"storage": name, "type": "drbd", "resourcegroup": name, **settings}
            create = partial(pvesh, module, "create", "/storage", *flags(options))
            plan.change(subject, "absent", f"on {settings['nodes']}", create)
        elif entry["type"] != "drbd":
            plan.refusals.append(f"{subject} exists with type {entry['type']}. Choose another name in linstor.yaml.")
        elif key(entry.get("resourcegroup", "")) != key(name):
            plan.refusals.append(
                f"{subject} uses resource group {entry.get('resourcegroup')}, and would lose sight of its disks "
                f"in {name}. Choose another name in linstor.yaml."
            )
        else:
            for option, value in settings.items():
                old = entry.get(option, "unset")
                # Proxmox returns these lists in no fixed order.
                if set(old.split(",")) != set(value.split(",")):
                    update = partial(pvesh, module, "set", f"/storage/{name}", f"--{option}", value)
                    plan.change(f"{subject}, {option}", old, value, update)

    # In check mode LINSTOR's own plugin may be yet to come.
    unknown = {
        name: kind for name, kind in unknown_storages(existing).items() if kind != "drbd" or not module.check_mode
    }
    if unknown and plan.changes:
        plan.refusals.append(f"{erasure(unknown)} Install that plugin on every node.")


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

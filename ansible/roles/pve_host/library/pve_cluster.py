#!/usr/bin/python
"""Checks the VM templates, and gives storages the content types that a site needs."""

from __future__ import annotations

from functools import partial

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.pve_entries import guests_by_vmid, joined, split
from ansible.module_utils.siteform_plan import Json, Plan, run
from ansible.module_utils.siteform_pvesh import pvesh, pvesh_get
from ansible.module_utils.siteform_storages import erasure, unknown_storages

DOCUMENTATION = r"""
module: pve_cluster
short_description: Check the VM templates, and give storages the content types that a site needs
description:
  - Runs on any node. It takes no content type away, and creates no storage.
  - Returns the VMIDs of the guests that exist, as C(vmids).
author: siteform
options:
  storage_content: {description: As pve_host_storage_content., type: dict, required: true}
  vm_templates: {description: As pve_host_vm_templates., type: list, elements: dict, required: true}
"""

ARGUMENTS: Json = {
    "storage_content": {"type": "dict", "required": True},
    "vm_templates": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "template": {"type": "str", "required": True},
            "vmids": {"type": "list", "elements": "int", "required": True},
        },
    },
}

FILE_CONTENT = {"iso", "vztmpl", "import", "snippets"}


def check_template(plan: Plan, wanted: Json, guests: dict[int, Json]) -> None:
    templates = [guest for guest in guests.values() if guest.get("template")]
    if any(wanted["template"] in (str(guest["vmid"]), guest.get("name")) for guest in templates):
        return
    known = ", ".join(f"{guest['vmid']} ({guest.get('name')} on {guest['node']})" for guest in templates)
    # A template may be gone once its clones exist.
    findings = plan.warnings if set(wanted["vmids"]) <= set(guests) else plan.refusals
    findings.append(f"There is no VM template {wanted['template']}. The cluster has: {known or 'none'}.")


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    guests = guests_by_vmid(module)
    plan.results["vmids"] = sorted(guests)
    for wanted in module.params["vm_templates"]:
        check_template(plan, wanted, guests)

    storages = {storage["storage"]: storage for storage in pvesh_get(module, "/storage")}
    unknown = unknown_storages(storages)
    for name, needed in module.params["storage_content"].items():
        if name in unknown:
            plan.warnings.append(f"This node lacks the plugin for storage {name}, whose content is left unchecked.")
            continue
        if name not in storages:
            plan.refusals.append(f"There is no storage {name}. The cluster has: {', '.join(sorted(storages))}.")
            continue
        before = split(storages[name].get("content")) - {"none"}
        missing, after = set(needed) - before, joined(before | set(needed))
        if missing & FILE_CONTENT and "path" not in storages[name]:
            kinds = joined(missing & FILE_CONTENT)
            plan.refusals.append(f"Storage {name} is {storages[name]['type']}, which holds no files ({kinds}).")
        elif missing and unknown:
            advice = f"Run `pvesm set {name} --content {after}` on a node that has it, and deploy again."
            plan.refusals.append(f"{erasure(unknown)} {advice}")
        elif missing:
            apply = partial(pvesh, module, "set", f"/storage/{name}", "--content", after)
            plan.change(f"Content of storage {name}", joined(before), after, apply)


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

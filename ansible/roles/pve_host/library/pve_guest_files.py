#!/usr/bin/python
"""Puts cloud-init snippets and container templates on a node."""

from __future__ import annotations

import hashlib
from email import message_from_string
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from functools import partial

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.pve_files import Files
from ansible.module_utils.siteform_files import plan_file
from ansible.module_utils.siteform_plan import Failure, Json, Plan, command, run

DOCUMENTATION = r"""
module: pve_guest_files
short_description: Put cloud-init snippets and container templates on a node
description:
  - It deletes nothing, since a VM whose snippet is missing does not start.
author: siteform
options:
  node: {description: This node's name., type: str, required: true}
  snippets: {description: As pve_host_snippets., type: list, elements: dict, required: true}
  agent_script: {description: The script that installs and starts the guest agent., type: str, required: true}
  container_templates: {description: As pve_host_container_templates., type: list, elements: dict, required: true}
  existing_vmids: {description: The guests that exist already., type: list, elements: int, required: true}
"""

VOLUME: Json = {"volume": {"type": "str", "required": True}}
ARGUMENTS: Json = {
    "node": {"type": "str", "required": True},
    "snippets": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {**VOLUME, "text": {"type": "str", "default": ""}, "agent": {"type": "bool", "default": False}},
    },
    "agent_script": {"type": "str", "required": True},
    "container_templates": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {**VOLUME, "vmids": {"type": "list", "elements": "int", "required": True}},
    },
    "existing_vmids": {"type": "list", "elements": "int", "required": True},
}


def with_agent(text: str, script: str) -> str:
    """The script goes beside the user's text as a part of its own, where no `packages` or `runcmd` can displace it."""
    if not text.strip():
        return script
    if "mime-version:" in text[:4096].lower():
        own: Message = message_from_string(text)
    else:
        # cloud-init tells what a text/plain part is from its first line.
        own = MIMEText(text)
    agent = MIMEText(script, "x-shellscript")
    agent.add_header("Content-Disposition", "attachment", filename="install-guest-agent")
    boundary = hashlib.sha256(text.encode()).hexdigest()[:32]
    return MIMEMultipart(boundary=boundary, _subparts=[own, agent]).as_string()


def offered_templates(module: AnsibleModule) -> list[str]:
    """Each line has a section and a name, and from Proxmox 9.2.7 an architecture."""
    return [line.split()[1] for line in command(module, "pveam", "available").splitlines() if line.strip()]


def download(module: AnsibleModule, storage: str, name: str) -> None:
    if name not in offered_templates(module):
        command(module, "pveam", "update")
    offered = offered_templates(module)
    if name not in offered:
        similar = [other for other in offered if other.split("-")[0] == name.split("-")[0]]
        raise Failure(
            f"Container template {name} is not on storage {storage}, and Proxmox does not offer it. "
            f"Upload it, or name another: {', '.join(similar) or 'see `pveam available`'}."
        )
    command(module, "pveam", "download", storage, name)


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    node = module.params["node"]
    locate = Files(module, node).locate

    for snippet in module.params["snippets"]:
        if path := locate(snippet["volume"], plan.warnings):
            text = with_agent(snippet["text"], module.params["agent_script"]) if snippet["agent"] else snippet["text"]
            plan_file(plan, path, text, show=False)

    for template in module.params["container_templates"]:
        volume = template["volume"]
        awaited = not set(template["vmids"]) <= set(module.params["existing_vmids"])
        path = locate(volume, plan.refusals if awaited else plan.warnings)
        if path is None or path.exists():
            continue
        if awaited or path.name in offered_templates(module):
            plan.change(volume, "absent", "downloaded", partial(download, module, volume.partition(":")[0], path.name))
        else:
            plan.warnings.append(f"{volume} is gone, so its containers on {node} could not be made again.")


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

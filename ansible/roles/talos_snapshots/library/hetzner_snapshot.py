#!/usr/bin/python
"""Makes a Hetzner snapshot from a disk image, unless the project has one with these labels."""

from __future__ import annotations

import json
import os
from functools import partial
from urllib.parse import urlencode

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_plan import Failure, Json, Plan, run
from ansible.module_utils.urls import fetch_url

DOCUMENTATION = r"""
module: hetzner_snapshot
short_description: Make a missing Hetzner snapshot with hcloud-upload-image
description:
  - Reads the token from C(HCLOUD_TOKEN), as the Terraform provider and C(hcloud-upload-image) do.
author: siteform
options:
  url: {description: A raw disk image that is packed with xz., type: str, required: true}
  architecture: {description: The processor., type: str, choices: [x86, arm], required: true}
  labels: {description: The labels by which the snapshot is found., type: dict, required: true}
  description: {description: The name in Hetzner's console., type: str, required: true}
"""

EXAMPLES = r"""
- name: Have the snapshot
  hetzner_snapshot:
    url: https://example.org/hcloud-amd64.raw.xz
    architecture: x86
    labels: {os: talos}
    description: Talos
"""

ARGUMENTS: Json = {
    "url": {"type": "str", "required": True},
    "architecture": {"type": "str", "choices": ["x86", "arm"], "required": True},
    "labels": {"type": "dict", "required": True},
    "description": {"type": "str", "required": True},
}


def exists(module: AnsibleModule, token: str, labels: str) -> bool:
    endpoint = os.environ.get("HCLOUD_ENDPOINT") or "https://api.hetzner.cloud/v1"
    query = {"type": "snapshot", "architecture": module.params["architecture"], "label_selector": labels}
    headers = {"Authorization": f"Bearer {token}"}
    response, info = fetch_url(module, f"{endpoint}/images?{urlencode(query)}", headers=headers, timeout=60)
    if info["status"] != 200:
        raise Failure(f"Hetzner did not list the snapshots: {info['msg']}")
    return any(image["status"] == "available" for image in json.load(response)["images"])


def upload(module: AnsibleModule, token: str, labels: str) -> None:
    program = module.get_bin_path("hcloud-upload-image")
    if program is None:
        raise Failure(
            f"No snapshot has the labels {labels}. Install hcloud-upload-image "
            "(https://github.com/apricote/hcloud-upload-image), which makes it, and run this again."
        )
    flags = {
        "image-url": module.params["url"],
        "compression": "xz",
        "architecture": module.params["architecture"],
        "description": module.params["description"],
        "labels": labels,
    }
    argv = [program, "upload", *(f"--{name}={value}" for name, value in flags.items())]
    status, out, err = module.run_command(argv, expand_user_and_vars=False)
    if status != 0:
        raise Failure(f"hcloud-upload-image failed: {(out + err).strip()}")
    if not exists(module, token, labels):
        raise Failure(f"hcloud-upload-image succeeded, but no snapshot has the labels {labels}.")


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    token = os.environ.get("HCLOUD_TOKEN", "")
    if not token:
        raise Failure("HCLOUD_TOKEN is not set.")
    labels = ",".join(f"{key}={value}" for key, value in module.params["labels"].items())
    if not exists(module, token, labels):
        plan.change(
            f"snapshot {module.params['description']}", "absent", "made", partial(upload, module, token, labels)
        )


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

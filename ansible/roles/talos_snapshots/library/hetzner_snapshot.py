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
  server_types: {description: The types that must be able to boot from it., type: list, elements: str, default: []}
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
    "server_types": {"type": "list", "elements": "str", "default": []},
}
# hcloud-upload-image's own choice. Before 1.3 it can be given no other.
DEFAULT_LOCATION = "fsn1"


def listed(module: AnsibleModule, token: str, things: str, **query: str) -> list[Json]:
    endpoint = os.environ.get("HCLOUD_ENDPOINT") or "https://api.hetzner.cloud/v1"
    found: list[Json] = []
    page = 1
    while page:
        url = f"{endpoint}/{things}?{urlencode({**query, 'page': page})}"
        response, info = fetch_url(module, url, headers={"Authorization": f"Bearer {token}"}, timeout=60)
        if info["status"] != 200:
            raise Failure(f"Hetzner did not list its {things}: {info['msg']}")
        answer = json.load(response)
        found += answer[things]
        page = answer["meta"]["pagination"]["next_page"]
    return found


def exists(module: AnsibleModule, token: str, labels: str) -> bool:
    query = {"type": "snapshot", "architecture": module.params["architecture"], "label_selector": labels}
    return any(image["status"] == "available" for image in listed(module, token, "images", **query))


def choose_builder(server_types: list[Json], architecture: str, users: list[str]) -> tuple[str, str]:
    """A type and a location that are in stock. A snapshot serves every location, but no disk smaller than its own."""
    fitting = [kind for kind in server_types if kind["architecture"] == architecture]
    most = min(kind["disk"] for kind in [kind for kind in fitting if kind["name"] in users] or fitting)
    offers = [
        (kind["disk"], place["name"] != DEFAULT_LOCATION, kind["cores"], kind["name"], place["name"])
        for kind in fitting
        for place in kind["locations"]
        if kind["disk"] <= most and place.get("available", True) and not place.get("deprecation")
    ]
    if not offers:
        raise Failure(f"Hetzner has no {architecture} server of {most} GB or less in stock, to make the snapshot on.")
    return min(offers)[-2:]


def upload(module: AnsibleModule, token: str, labels: str) -> None:
    program = module.get_bin_path("hcloud-upload-image")
    if program is None:
        raise Failure(
            f"No snapshot has the labels {labels}. Install hcloud-upload-image "
            "(https://github.com/apricote/hcloud-upload-image), which makes it, and run this again."
        )
    on_sale = listed(module, token, "server_types")
    server_type, location = choose_builder(on_sale, module.params["architecture"], module.params["server_types"])
    flags = {
        "image-url": module.params["url"],
        "compression": "xz",
        "server-type": server_type,
        **({"location": location} if location != DEFAULT_LOCATION else {}),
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

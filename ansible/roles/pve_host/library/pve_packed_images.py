#!/usr/bin/python
"""Downloads packed disk images, and unpacks them into a storage's import folder."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from functools import partial
from http.client import HTTPException
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.pve_files import Files
from ansible.module_utils.siteform_plan import Failure, Json, Plan, run
from ansible.module_utils.siteform_pvesh import pvesh_get
from ansible.module_utils.urls import open_url

DOCUMENTATION = r"""
module: pve_packed_images
short_description: Download packed disk images, and unpack them
description:
  - A file gets its name only when it is whole. It deletes no image.
author: siteform
options:
  node: {description: This node's name., type: str, required: true}
  images: {description: As pve_host_packed_images., type: list, elements: dict, required: true}
  existing_vmids: {description: The guests that exist already., type: list, elements: int, required: true}
"""

UNPACKERS = {"xz": "xz", "gz": "gzip", "zst": "zstd"}
ARGUMENTS: Json = {
    "node": {"type": "str", "required": True},
    "images": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "volume": {"type": "str", "required": True},
            "url": {"type": "str", "required": True},
            "checksum": {"type": "str"},
            "packing": {"type": "str", "required": True, "choices": list(UNPACKERS)},
            "vmids": {"type": "list", "elements": "int", "required": True},
        },
    },
    "existing_vmids": {"type": "list", "elements": "int", "required": True},
}


def download(image: Json, packed: Path) -> None:
    url = image["url"]
    try:
        with open_url(url, timeout=60) as reply, packed.open("wb") as stream:
            shutil.copyfileobj(reply, stream)
    except (OSError, HTTPException) as error:
        raise Failure(f"Cannot download {url}: {error}") from error
    if image["checksum"]:
        algorithm, _, expected = image["checksum"].partition(":")
        with packed.open("rb") as stream:
            found = hashlib.file_digest(stream, algorithm).hexdigest()
        if found != expected:
            raise Failure(f"{url} has the {algorithm} {found}, and the site expects {expected}.")


def fetch(image: Json, path: Path) -> None:
    # Proxmox lists no file with these endings.
    packed, draft = (path.with_name(f".{path.name}.{ending}") for ending in ("packed", "part"))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        download(image, packed)
        with packed.open("rb") as source, draft.open("wb") as target:
            argv = [UNPACKERS[image["packing"]], "--decompress"]
            result = subprocess.run(argv, stdin=source, stdout=target, stderr=subprocess.PIPE, text=True, check=False)
        # gzip and xz end with 2 for a mere warning, such as the signature that OpenWrt appends.
        if result.returncode not in (0, 2):
            raise Failure(f"Cannot unpack {image['url']}: {result.stderr.strip()}")
        draft.replace(path)
    finally:
        packed.unlink(missing_ok=True)
        draft.unlink(missing_ok=True)


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    # Proxmox's own downloads take it too.
    if proxy := pvesh_get(module, "/cluster/options").get("http_proxy"):
        os.environ.update(http_proxy=proxy, https_proxy=proxy)
    files = Files(module, module.params["node"])
    for image in module.params["images"]:
        awaited = not set(image["vmids"]) <= set(module.params["existing_vmids"])
        path = files.locate(image["volume"], plan.refusals if awaited else plan.warnings)
        if path and not path.exists():
            plan.change(image["volume"], "absent", "downloaded", partial(fetch, image, path))


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

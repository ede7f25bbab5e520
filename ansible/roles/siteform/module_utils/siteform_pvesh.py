"""The Proxmox API, as root on a node."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_plan import Failure, command


def pvesh(module: AnsibleModule, *arguments: str) -> str:
    return str(command(module, "pvesh", *arguments))


def pvesh_json(module: AnsibleModule, *arguments: str) -> Any:
    output = pvesh(module, *arguments, "--output-format", "json")
    try:
        return json.loads(output)
    except ValueError as error:
        raise Failure(f"`pvesh {' '.join(arguments)}` printed no JSON.") from error


def pvesh_get(module: AnsibleModule, *arguments: str) -> Any:
    return pvesh_json(module, "get", *arguments)


def flags(options: Mapping[str, object]) -> list[str]:
    """Options as pvesh takes them. Those that are None are left out."""
    return [word for name, value in options.items() if value is not None for word in (f"--{name}", str(value))]

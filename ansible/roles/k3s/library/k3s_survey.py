#!/usr/bin/python
"""Reports what a machine holds of k3s, and changes nothing. It compares the tokens, and never returns one."""

from __future__ import annotations

import hashlib
import json
import platform
import re
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_files import read
from ansible.module_utils.siteform_k3s import (
    DATA,
    ETC,
    ETCD_LOG,
    NODE_PASSWORD,
    STARTED,
    is_active,
    is_serving,
    read_json,
    server_password,
    unit_of,
    version_of,
)


def network(module: AnsibleModule, wanted: str) -> dict[str, str | None]:
    """The given address and its interface; with none given, those of the default route."""

    def ask(*args: str) -> Any:
        return json.loads(module.run_command(["ip", "-json", "-4", *args], check_rc=True)[1])

    links = ask("address", "show", "scope", "global")
    held = [(item["local"], link["ifname"]) for link in links for item in link.get("addr_info", []) if "local" in item]
    if wanted:
        held = [pair for pair in held if pair[0] == wanted]
    else:
        default = [route.get("dev") for route in ask("route", "show", "default")]
        held.sort(key=lambda pair: pair[1] not in default)
    return dict(zip(("address", "interface"), held[0] if held else (None, None), strict=True))


def encrypts() -> bool | None:
    """Whether its settings have Secrets encrypted, or None if it has no settings."""
    config = read(ETC / "config.yaml")
    return None if config is None else bool(re.search(r"(?mi)^secrets-encryption:\s*['\"]?true", config))


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "role": {"type": "str", "required": True, "choices": ["server", "witness", "agent"]},
            "address": {"type": "str", "default": ""},
            "token": {"type": "str", "required": True, "no_log": True},
            "agent_token": {"type": "str", "default": "", "no_log": True},
        },
        supports_check_mode=True,
    )
    params = module.params
    active = is_active(module, unit_of(params["role"]))
    authority = read(DATA / "server/tls/server-ca.crt") or read(DATA / "agent/server-ca.crt")
    survey = {
        **network(module, params["address"]),
        "machine": platform.machine(),
        "version": version_of(module),
        "member": (NODE_PASSWORD if params["role"] == "agent" else ETCD_LOG).exists(),
        "active": active,
        "serving": active and params["role"] == "server" and is_serving(module),
        "authority": authority and hashlib.sha256(authority.strip().encode()).hexdigest(),
        "started": read_json(STARTED).get("as"),
        "encrypts": encrypts(),
        "revisions": read_json(ETC / "revisions.json"),
        "differs": {
            "server": (read(ETC / "token") or server_password()).strip() != params["token"],
            "agent": (read(ETC / "agent-token") or "").strip() != params["agent_token"],
        },
        "rotated": active and server_password() == params["token"],
    }
    module.exit_json(changed=False, survey=survey)


if __name__ == "__main__":
    main()

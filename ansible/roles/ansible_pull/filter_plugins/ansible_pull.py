"""What a machine needs in order to run playbooks on itself."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any


def ansible_pull_roles(folder: str) -> dict[str, str]:
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(folder)): path.read_text(encoding="utf-8") for path in paths}


def as_text(value: Any) -> Any:
    """Marks each string that Ansible could take for a template, so that it stays text."""
    if isinstance(value, str):
        return {"__ansible_unsafe": str(value)} if "{" in value else str(value)
    if isinstance(value, Mapping):
        return {key: as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_text(item) for item in value]
    return json.loads(json.dumps(value))


def ansible_pull_inventory(variables: Mapping[str, Any], roles: str) -> str:
    """An inventory of one machine: its groups, and its variables for siteform's roles."""
    prefixes = tuple(f"{role.name}_" for role in Path(roles).iterdir() if (role / "tasks").is_dir())
    own = {}
    for name in filter(lambda name: name.startswith(prefixes), variables):
        # A variable that lacks another machine's address is undefined, which each Ansible version raises differently.
        with suppress(Exception):
            own[name] = as_text(variables[name])
    host = variables["inventory_hostname"]
    groups = {group: {"hosts": {host: None}} for group in variables["group_names"] if not group.startswith("_")}
    local = {"ansible_connection": "local", "ansible_python_interpreter": "/usr/bin/python3"}
    return json.dumps({"all": {"hosts": {host: own | local}, "children": groups}}, indent=2, sort_keys=True)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"ansible_pull_roles": ansible_pull_roles, "ansible_pull_inventory": ansible_pull_inventory}

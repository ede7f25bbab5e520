#!/usr/bin/python
"""Installs or removes a set of files and the systemd units among them, in one round trip.

files:  path, then content and mode; or secret, for a file that only root reads. With neither, the file is removed.
trees:  folders that hold exactly the given files, as {folder: {relative path: text}}.
enable: units to enable. A timer is also started.
state:  absent disables the units and removes all the rest.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_files import PRIVATE, plan_file
from ansible.module_utils.siteform_plan import Json, Plan, command, run
from ansible.module_utils.siteform_unlogged import UnloggedModule

FILE: Json = {
    "path": {"type": "path", "required": True},
    "content": {"type": "str"},
    "mode": {"type": "str", "default": "0644"},
    "secret": {"type": "str", "no_log": True},
}
ARGUMENTS: Json = {
    "files": {"type": "list", "elements": "dict", "default": [], "options": FILE},
    "trees": {"type": "dict", "default": {}},
    "enable": {"type": "list", "elements": "str", "default": []},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
}


def holds(module: AnsibleModule, question: str, unit: str) -> bool:
    return bool(module.run_command(["systemctl", question, "--quiet", unit])[0] == 0)


def plan_tree(plan: Plan, folder: Path, contents: dict[str, str]) -> None:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts and str(path.relative_to(folder)) not in contents:
            plan_file(plan, path, None)
    for name, text in contents.items():
        plan_file(plan, folder / name, text, 0o644)


def plan_install(module: AnsibleModule, plan: Plan) -> None:
    systemctl = partial(command, module, "systemctl")
    for folder, contents in module.params["trees"].items():
        plan_tree(plan, Path(folder), contents)
    for file in module.params["files"]:
        if file["secret"]:
            plan_file(plan, Path(file["path"]), file["secret"].rstrip("\n") + "\n", PRIVATE)
        else:
            plan_file(plan, Path(file["path"]), file["content"] or None, int(file["mode"], 8))

    rewritten = [Path(change.subject).name for change in plan.changes if "/systemd/system/" in change.subject]
    if rewritten:
        plan.then(partial(systemctl, "daemon-reload"))
    for unit in module.params["enable"]:
        if not holds(module, "is-enabled", unit):
            plan.change(unit, "disabled", "enabled", partial(systemctl, "enable", unit))
        if unit.endswith(".timer") and (unit in rewritten or not holds(module, "is-active", unit)):
            plan.change(unit, "as it was", "started", partial(systemctl, "restart", unit))


def plan_uninstall(module: AnsibleModule, plan: Plan) -> None:
    systemctl = partial(command, module, "systemctl")
    for unit in module.params["enable"]:
        if holds(module, "is-enabled", unit):
            plan.change(unit, "enabled", "disabled", partial(systemctl, "disable", "--now", unit))
    for path in [*module.params["trees"], *(file["path"] for file in module.params["files"])]:
        plan_file(plan, Path(path), None)
    if plan.changes:
        plan.then(partial(systemctl, "daemon-reload"))


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    (plan_install if module.params["state"] == "present" else plan_uninstall)(module, plan)
    plan.results["files"] = [change.subject for change in plan.changes if change.subject not in module.params["enable"]]


if __name__ == "__main__":
    run(ARGUMENTS, make_plan, UnloggedModule)

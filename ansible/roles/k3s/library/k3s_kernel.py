#!/usr/bin/python
"""Loads kernel modules, sets sysctls and turns swap off, now and for later boots."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_files import plan_file
from ansible.module_utils.siteform_kernel import HEADER, plan_swap_off, plan_sysctl
from ansible.module_utils.siteform_plan import Json, Plan, command, run

ARGUMENTS: Json = {
    "modules": {"type": "list", "elements": "str", "required": True},
    "sysctl": {"type": "dict", "required": True},
}


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    names = module.params["modules"]
    # Modules come first: the bridge's sysctls exist only once br_netfilter is loaded.
    missing = [name for name in names if not Path("/sys/module", name.replace("-", "_")).exists()]
    for name in missing:
        plan.change(f"module {name}", "absent", "loaded", partial(command, module, "modprobe", name))
    plan_file(plan, Path("/etc/modules-load.d/k3s.conf"), HEADER + "".join(f"{name}\n" for name in names))
    plan_sysctl(module, plan, Path("/etc/sysctl.d/60-k3s.conf"), module.params["sysctl"], loads_modules=bool(missing))
    plan_swap_off(module, plan)


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

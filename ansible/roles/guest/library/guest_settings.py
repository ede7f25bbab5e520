"""Sets a machine's time zone, kernel settings, swap and unattended upgrades."""

from __future__ import annotations

DOCUMENTATION = """
module: guest_settings
short_description: Set the time zone, kernel settings, swap and unattended upgrades
description: Each takes effect at once, and again after a reboot.
options:
  timezone: {description: The zone. Without it the zone is left as it is., type: str}
  sysctl: {description: Kernel settings by name., type: dict, default: {}}
  swap: {description: Whether swap may stay on., type: bool, default: true}
  upgrades: {description: Whether updates install unattended. Without it apt's own setting holds., type: bool}
"""

from functools import partial
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_files import plan_file
from ansible.module_utils.siteform_kernel import plan_swap_off, plan_sysctl
from ansible.module_utils.siteform_plan import Json, Plan, command, run

ARGUMENTS: Json = {
    "timezone": {"type": "str"},
    "sysctl": {"type": "dict", "default": {}},
    "swap": {"type": "bool", "default": True},
    "upgrades": {"type": "bool"},
}


def plan_timezone(module: AnsibleModule, plan: Plan, name: str) -> None:
    zone, link, legacy = Path("/usr/share/zoneinfo", name), Path("/etc/localtime"), Path("/etc/timezone")
    if not zone.is_file():
        plan.refusals.append(f"This machine knows no time zone {name}: there is no {zone}.")
    current = str(link.readlink()).rpartition("/zoneinfo/")[2] if link.is_symlink() else "unknown"
    if current != name:
        plan.change("time zone", current, name, partial(command, module, "ln", "-sfn", str(zone), str(link)))
    if legacy.exists():
        plan_file(plan, legacy, f"{name}\n")


def plan_upgrades(plan: Plan, enabled: bool | None) -> None:
    jobs = {None: [], False: ["Unattended-Upgrade"], True: ["Update-Package-Lists", "Unattended-Upgrade"]}[enabled]
    text = "".join(f'APT::Periodic::{job} "{1 if enabled else 0}";\n' for job in jobs)
    plan_file(plan, Path("/etc/apt/apt.conf.d/51siteform-upgrades"), text or None)


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    wanted = module.params
    if wanted["timezone"]:
        plan_timezone(module, plan, wanted["timezone"])
    plan_sysctl(module, plan, Path("/etc/sysctl.d/90-siteform.conf"), wanted["sysctl"])
    if not wanted["swap"]:
        plan_swap_off(module, plan)
    plan_upgrades(plan, wanted["upgrades"])


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

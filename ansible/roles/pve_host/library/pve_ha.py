#!/usr/bin/python
"""Makes a site's HA resources, and their rules or groups, match the site."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.pve_entries import OWNER_ARGUMENT, guests_by_vmid, joined, report_missing_guest
from ansible.module_utils.pve_ha_config import NODE_RULE, RESOURCE_RULE, Ha, entry_name, members, node_list, nodes_of
from ansible.module_utils.siteform_plan import Json, Plan, run

DOCUMENTATION = r"""
module: pve_ha
short_description: Make a site's HA resources, and their rules or groups, match the site
description:
  - Runs on any node. It changes and removes only entries whose comment names the owner.
author: siteform
options:
  owner: {description: The site's owner tag., type: str, required: true}
  guests: {description: As pve_host_ha_guests., type: list, elements: dict, required: true}
  wait_seconds: {description: How long the HA manager may take to start., type: int, default: 300}
"""

ARGUMENTS: Json = {
    "owner": OWNER_ARGUMENT,
    "wait_seconds": {"type": "int", "default": 300},
    "guests": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "sid": {"type": "str", "required": True},
            "nodes": {"type": "dict", "required": True},
            "apart_from": {"type": "list", "elements": "str", "default": []},
            "state": {"type": "str", "default": "started", "choices": ["started", "stopped"]},
            "failback": {"type": "bool", "default": True},
            "max_restart": {"type": "int", "default": 1},
            "max_relocate": {"type": "int", "default": 1},
        },
    },
}

RESOURCE_DEFAULTS: Json = {"state": "started", "max_restart": 1, "max_relocate": 1, "failback": 1, "group": None}


def plan_resource(ha: Ha, guest: Json, **settings: object) -> None:
    wanted = {key: guest[key] for key in ("state", "max_restart", "max_relocate")} | settings
    entry = ha.resources.get(guest["sid"])
    if entry is None:
        ha.resource_section.add(guest["sid"], wanted)
    else:
        current = RESOURCE_DEFAULTS | entry
        if current["state"] == "enabled":
            current["state"] = "started"
        ha.resource_section.update(entry, current, wanted)
    ha.resources[guest["sid"]] = (entry or {}) | wanted


def plan_with_groups(ha: Ha, guests: dict[str, Json]) -> None:
    for sid, guest in guests.items():
        name = ha.resources.get(sid, {}).get("group") or entry_name(sid)
        wanted = {"nodes": node_list(guest["nodes"]), "restricted": 1, "nofailback": int(not guest["failback"])}
        if name in ha.groups:
            group = ha.groups[name]
            ha.group_section.update(
                group, {"restricted": 0, "nofailback": 0, **group, "nodes": nodes_of(group)}, wanted
            )
        else:
            ha.group_section.add(name, wanted)
        plan_resource(ha, guest, group=name)
    ha.remove_groups(set(ha.groups))


def plan_with_rules(ha: Ha, guests: dict[str, Json], wait_seconds: int) -> None:
    # Rules are found by what they govern, not by name: an upgrade turns group G into rule ha-group-G.
    node_rules = {sid: rule for rule in ha.rules.values() if rule["type"] == NODE_RULE for sid in members(rule)}
    wanted = {sid: {"nodes": node_list(guest["nodes"]), "strict": 1, "disable": None} for sid, guest in guests.items()}
    current = {
        sid: {"nodes": nodes_of(rule), "strict": rule.get("strict", 0), "disable": rule.get("disable") or None}
        for sid, rule in node_rules.items()
    }
    pairs = {frozenset((sid, other)) for sid, guest in guests.items() for other in guest["apart_from"]}

    # Proxmox checks every write against the other rules, so one that keeps guests apart makes way while theirs change.
    moving = {sid for sid in guests if current.get(sid) != wanted[sid]}
    kept_apart = []
    for name, rule in ha.rules.items():
        holds = rule.get("affinity") == "negative" and not rule.get("disable")
        if rule["type"] == NODE_RULE:
            stale = members(rule).isdisjoint(guests)
        else:
            stale = not holds or members(rule) not in pairs or not members(rule).isdisjoint(moving)
        if stale and ha.owns(rule):
            ha.rule_section.remove(name)
        elif holds:
            kept_apart.append(members(rule))

    for sid, guest in guests.items():
        plan_resource(ha, guest, failback=int(guest["failback"]))
        if sid in node_rules:
            # pve-ha-manager 5.1.2 and 5.1.3 refuse a change that does not repeat the resources.
            rule = node_rules[sid]
            ha.rule_section.update(rule, current[sid], wanted[sid], type=NODE_RULE, resources=joined(members(rule)))
        else:
            ha.rule_section.add(entry_name(sid), wanted[sid], type=NODE_RULE, resources=sid)
    for pair in sorted(pairs, key=sorted):
        if not any(pair <= others for others in kept_apart):
            settings = {"affinity": "negative", "resources": joined(set(pair))}
            ha.await_manager(wait_seconds)
            ha.rule_section.add(entry_name("apart", *sorted(pair)), settings, type=RESOURCE_RULE)


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    guests = {guest["sid"]: guest for guest in module.params["guests"]}
    for vmid in sorted({int(sid.partition(":")[2]) for sid in guests} - set(guests_by_vmid(module))):
        report_missing_guest(module, plan, vmid)

    ha = Ha(module, plan)
    ha.release(set(ha.resources) - set(guests))
    if ha.has_rules:
        plan_with_rules(ha, guests, module.params["wait_seconds"])
    elif any(guest["apart_from"] for guest in guests.values()):
        plan.refusals.append("Keeping guests apart needs Proxmox 9 on every node. Remove `apart_from` until then.")
    else:
        plan_with_groups(ha, guests)


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

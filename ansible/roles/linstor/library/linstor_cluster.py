#!/usr/bin/python
"""Gives a LINSTOR controller its nodes, storage pools and resource groups."""

from __future__ import annotations

from functools import partial
from ipaddress import ip_address

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.linstor_api import API_ARGUMENTS, KIB_PER_GB, Linstor, connect, errors_in, gb, key
from ansible.module_utils.linstor_replicas import STORAGES_ARGUMENT
from ansible.module_utils.siteform_plan import Failure, Json, Plan, run

DOCUMENTATION = r"""
module: linstor_cluster
short_description: Give a LINSTOR controller its nodes, storage pools and resource groups
description:
  - Adds what is missing and updates resource groups. It deletes nothing.
  - A node at another address, or a pool on other storage, is refused before any change.
author: siteform
options:
  controller: {description: The controller's address., type: str, required: true}
  wait_seconds: {description: How long satellites may take to come online., type: int, default: 120}
  assume_empty: {description: In check mode, plan for a controller that is not running yet., type: bool, default: false}
  satellites: {description: As the role's linstor_satellites., type: list, elements: dict, required: true}
  pools: {description: As the role's linstor_pools., type: list, elements: dict, required: true}
  storages: {description: As the role's linstor_storages., type: list, elements: dict, required: true}
"""

BACKING = "StorDriver/StorPoolName"
# Metadata and rounding take a little of any pool.
CAPACITY_TOLERANCE = 0.98
# LINSTOR's balancer would delete each replica beyond the group's count, such as the one where a guest now runs.
GROUP_PROPERTIES = {"BalanceResourcesEnabled": "false"}

ARGUMENTS: Json = {
    **API_ARGUMENTS,
    "assume_empty": {"type": "bool", "default": False},
    "satellites": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {"name": {"type": "str", "required": True}, "address": {"type": "str", "required": True}},
    },
    "pools": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "name": {"type": "str", "required": True},
            "driver": {"type": "str", "required": True, "choices": ["lvm", "lvm_thin", "zfs", "zfs_thin"]},
            "backing": {"type": "str", "required": True},
            "size_gb": {"type": "float"},
            "nodes": {"type": "list", "elements": "str", "required": True},
        },
    },
    "storages": STORAGES_ARGUMENT,
}


def read_nodes(api: Linstor) -> dict[str, Json]:
    return {key(node["name"]): node for node in api.read("/v1/nodes")}


def read_pools(api: Linstor) -> dict[tuple[str, str], Json]:
    return {(key(p["storage_pool_name"]), key(p["node_name"])): p for p in api.read("/v1/view/storage-pools")}


def plan_nodes(api: Linstor, plan: Plan, satellites: list[Json]) -> None:
    nodes = read_nodes(api)
    for satellite in satellites:
        name, address = satellite["name"], satellite["address"]
        node = nodes.pop(key(name), None)
        if node is None:
            body = {"name": name, "type": "Satellite", "net_interfaces": [{"name": "default", "address": address}]}
            plan.change(f"node {name}", "absent", address, partial(api.request, "POST", "/v1/nodes", body))
            continue
        addresses = [interface["address"] for interface in node.get("net_interfaces", [])]
        if key(node["type"]) not in ("satellite", "combined"):
            plan.refusals.append(f"LINSTOR has {name} as a node of type {node['type']}, which holds no volumes.")
        elif ip_address(address) not in map(ip_address, addresses):
            plan.refusals.append(
                f"LINSTOR has {name} at {', '.join(addresses)}, not at {address}. Give that address in linstor.yaml, "
                "or move replication yourself with `linstor node interface modify`."
            )
    strangers = [node["name"] for node in nodes.values() if key(node["type"]) != "controller"]
    plan.warnings += [f"LINSTOR node {name} is not in the site. It is kept." for name in strangers]
    plan.then(partial(wait_for_satellites, api, [satellite["name"] for satellite in satellites]))


def wait_for_satellites(api: Linstor, names: list[str]) -> None:
    """LINSTOR accepts a pool on an offline satellite unchecked, so none is made before all are online."""

    def offline() -> list[str]:
        nodes = read_nodes(api)
        states = {name: nodes.get(key(name), {}).get("connection_status", "UNKNOWN") for name in names}
        return [
            f"Satellite {name} is {state}: see `systemctl status linstor-satellite` there, and that port 3366 is open."
            for name, state in states.items()
            if state != "ONLINE"
        ]

    api.wait_until_none(offline)
    nodes = read_nodes(api)
    for name in names:
        if "DRBD" not in nodes[key(name)].get("resource_layers", []):
            reasons = " ".join(nodes[key(name)].get("unsupported_layers", {}).get("DRBD", []))
            raise Failure(f"Satellite {name} cannot use DRBD. {reasons} Restart linstor-satellite once it can.")


def plan_pools(api: Linstor, plan: Plan, pools: list[Json]) -> None:
    existing = read_pools(api)
    for pool in pools:
        name, wanted = pool["name"], f"{pool['driver']} {pool['backing']}"
        for node in pool["nodes"]:
            found = existing.pop((key(name), key(node)), None)
            if found is None:
                kind = pool["driver"].upper()
                body = {"storage_pool_name": name, "provider_kind": kind, "props": {BACKING: pool["backing"]}}
                create = partial(api.request, "POST", f"/v1/nodes/{node}/storage-pools", body)
                plan.change(f"pool {name} on {node}", "absent", wanted, create)
                continue
            actual = f"{found['provider_kind'].lower()} {found.get('props', {}).get(BACKING, '')}"
            if actual != wanted:
                plan.refusals.append(f"Pool {name} on {node} is {actual}, not {wanted}. Declare a new pool instead.")
    ours = {key(pool["name"]) for pool in pools}
    plan.warnings += [
        f"Pool {found['storage_pool_name']} on {found['node_name']} is not in the site. It may still get replicas."
        for (name, _), found in existing.items()
        if name in ours
    ]
    plan.then(partial(check_pools, api, plan, pools))


def check_pools(api: Linstor, plan: Plan, pools: list[Json]) -> None:
    existing = read_pools(api)
    for pool in pools:
        for node in pool["nodes"]:
            subject, found = f"Pool {pool['name']} on {node}", existing.get((key(pool["name"]), key(node)))
            errors = errors_in(found.get("reports")) if found else ["LINSTOR does not list it."]
            if errors or not found:
                raise Failure(f"{subject} is unusable: {' '.join(errors)}")
            total = found.get("total_capacity", 0)
            if total < (pool["size_gb"] or 0) * KIB_PER_GB * CAPACITY_TOLERANCE:
                plan.warnings.append(f"{subject} holds {gb(total)}, and the site counts on {pool['size_gb']:g} GB.")


def plan_group(api: Linstor, plan: Plan, storage: Json, group: Json | None) -> None:
    name, replicas, pool = storage["name"], storage["replicas"], storage["pool"]
    subject, path = f"resource group {name}", f"/v1/resource-groups/{name}"
    selection = {"place_count": replicas, "storage_pool_list": [pool]}
    wanted = f"{replicas} in {pool}"
    if group is None:
        body = {"name": name, "select_filter": selection}
        plan.change(subject, "absent", wanted, partial(api.request, "POST", "/v1/resource-groups", body))
    else:
        current = group.get("select_filter", {})
        pools = current.get("storage_pool_list") or [current.get("storage_pool", "any pool")]
        actual = f"{current.get('place_count')} in {', '.join(pools)}"
        if key(actual) != key(wanted):
            plan.change(subject, actual, wanted, partial(api.request, "PUT", path, {"select_filter": selection}))

    for prop, value in (GROUP_PROPERTIES | storage["properties"]).items():
        old = (group or {}).get("props", {}).get(prop, "unset")
        if old != value:
            update = partial(api.request, "PUT", path, {"override_props": {prop: value}})
            plan.change(f"{subject}, {prop}", old, value, update)

    if group is None or not api.read(f"{path}/volume-groups"):
        create = partial(api.request, "POST", f"{path}/volume-groups", {"volume_number": 0})
        plan.change(f"{subject}, volume group", "absent", "present", create)


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    api = connect(module)
    plan_nodes(api, plan, module.params["satellites"])
    plan_pools(api, plan, module.params["pools"])
    groups = {key(group["name"]): group for group in api.read("/v1/resource-groups")}
    for storage in module.params["storages"]:
        plan_group(api, plan, storage, groups.get(key(storage["name"])))


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

#!/usr/bin/python
"""Runs on a server before a node starts. Clears the name of one that joins anew, and lists the unhealthy voters."""

from __future__ import annotations

from functools import partial

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_k3s_cluster import Cluster, is_healthy, is_voter
from ansible.module_utils.siteform_plan import Json, Plan, run

ARGUMENTS: Json = {
    "name": {"type": "str", "required": True},
    "fresh": {"type": "bool", "required": True},
    "timeout": {"type": "int", "required": True},
}


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    name = module.params["name"]
    cluster = Cluster(module)
    nodes = cluster.nodes()
    voters = {other: node for other, node in nodes.items() if other != name and is_voter(node)}
    plan.results["unhealthy_voters"] = [other for other, node in voters.items() if not is_healthy(node)]
    forget = partial(cluster.forget, name, module.params["timeout"])
    if module.params["fresh"] and name in nodes:
        plan.change(f"node {name}", "present", "absent", forget)
    elif module.params["fresh"]:
        # The password may have outlived the Node.
        plan.then(forget)


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

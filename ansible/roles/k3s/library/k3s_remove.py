#!/usr/bin/python
"""Runs on a server. Drains and removes the node `name`, or every node of siteform's that `keep` does not list.

`held` says that k3s on the node `name` will not start again.
"""

from __future__ import annotations

from functools import partial

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_k3s import is_serving, wait_until
from ansible.module_utils.siteform_k3s_cluster import OWNED, Cluster, answers, is_healthy, is_voter
from ansible.module_utils.siteform_kubectl import Object
from ansible.module_utils.siteform_plan import Failure, Json, Plan, run

ARGUMENTS: Json = {
    "name": {"type": "str"},
    "held": {"type": "bool", "default": False},
    "keep": {"type": "list", "elements": "str"},
    "timeout": {"type": "int", "required": True},
}


def strays(plan: Plan, nodes: dict[str, Object], keep: list[str]) -> list[str]:
    found = []
    for name, node in nodes.items():
        if name in keep or OWNED not in node["metadata"].get("annotations", {}):
            continue
        if is_voter(node) and answers(node):
            # A voter that is removed while k3s runs on it joins again by itself.
            plan.warnings.append(
                f"{name} is no longer in the site but still runs k3s, so it stays in the cluster for now."
            )
        else:
            found.append(name)
    return found


def remove(cluster: Cluster, name: str, timeout: int, *, held: bool) -> None:
    nodes = cluster.nodes()
    if name not in nodes:
        return
    if is_voter(nodes[name]):
        if not held and answers(nodes[name]):
            raise Failure(f"{name} cannot be reached to stop k3s, and would join again. Shut it down first.")
        rest = [node for other, node in nodes.items() if other != name and is_voter(node)]
        if 2 * sum(map(is_healthy, rest)) <= len(rest):
            raise Failure(f"Without {name}, too few healthy voters would be left for a quorum.")
    # Nothing would confirm the eviction of a dead node's pods.
    if is_healthy(nodes[name]):
        options = ("--ignore-daemonsets", "--delete-emptydir-data", "--force", f"--timeout={timeout}s")
        cluster.kubectl.run("drain", name, *options)
    cluster.forget(name, timeout)


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    name, timeout = module.params["name"], module.params["timeout"]
    cluster = Cluster(module)
    wait_until(timeout, lambda: None if is_serving(module) else "this server's API does not answer.")
    nodes = cluster.nodes()
    leaving = [other for other in nodes if other == name] if name else strays(plan, nodes, module.params["keep"])
    plan.results["removed"] = leaving
    for other in leaving:
        apply = partial(remove, cluster, other, timeout, held=module.params["held"])
        plan.change(f"node {other}", "present", "absent", apply)


if __name__ == "__main__":
    run(ARGUMENTS, make_plan, required_one_of=[("name", "keep")], mutually_exclusive=[("name", "keep")])

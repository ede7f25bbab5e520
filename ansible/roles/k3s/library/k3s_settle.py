#!/usr/bin/python
"""Runs on a server after a node starts. Waits until it is Ready at its version, then sets its labels and taints.

k3s's own settings for those work only as a node first registers. Labels and taints that others set are kept.
"""

from __future__ import annotations

import json
from functools import partial

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_k3s import wait_until
from ansible.module_utils.siteform_k3s_cluster import OWNED, Cluster, is_healthy
from ansible.module_utils.siteform_kubectl import KubectlError, Object
from ansible.module_utils.siteform_plan import Json, Plan, run

ARGUMENTS: Json = {
    "name": {"type": "str", "required": True},
    "version": {"type": "str", "required": True},
    "labels": {"type": "dict", "default": {}},
    "taints": {"type": "list", "elements": "str", "default": []},
    "timeout": {"type": "int", "required": True},
}


def parse_taint(text: str) -> Object:
    pair, _, effect = text.rpartition(":")
    key, _, value = pair.partition("=")
    return {"key": key, "effect": effect, **({"value": value} if value else {})}


def patch_for(node: Object, labels: dict[str, str], taints: list[str]) -> Object | None:
    metadata = node["metadata"]
    record = json.dumps({"labels": sorted(labels), "taints": taints})
    recorded = metadata.get("annotations", {}).get(OWNED)
    before = json.loads(recorded or '{"labels": [], "taints": []}')

    relabel = {**dict.fromkeys(before["labels"]), **labels}
    relabel = {key: value for key, value in relabel.items() if metadata.get("labels", {}).get(key) != value}
    ours = {(taint["key"], taint["effect"]) for taint in map(parse_taint, [*before["taints"], *taints])}
    present = node["spec"].get("taints", [])
    foreign = [taint for taint in present if (taint["key"], taint["effect"]) not in ours]
    wanted = [parse_taint(taint) for taint in taints]
    held = [
        {key: value for key, value in taint.items() if key != "timeAdded"} for taint in present if taint not in foreign
    ]
    if not relabel and record == recorded and len(held) == len(wanted) and all(taint in held for taint in wanted):
        return None
    # The list of taints is replaced whole, so the patch holds only for the version that was read.
    changes = {"labels": relabel, "annotations": {OWNED: record}, "resourceVersion": metadata["resourceVersion"]}
    return {"metadata": changes, "spec": {"taints": foreign + wanted}}


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    params = module.params
    name = params["name"]
    cluster = Cluster(module)
    report = partial(plan.report, f"The labels and taints of {name}", "as they were", "as in the site")

    def obstacle() -> str | None:
        try:
            node = cluster.nodes().get(name)
            if node is None:
                return f"{name} has not registered."
            if (version := node["status"]["nodeInfo"]["kubeletVersion"]) != params["version"]:
                return f"{name} still reports {version}."
            if not is_healthy(node):
                return f"{name} is not Ready."
            if patch := patch_for(node, params["labels"], params["taints"]):
                cluster.kubectl.run("patch", "node", name, "--type=merge", f"--patch={json.dumps(patch)}")
                report()
        except KubectlError as error:
            return str(error)
        return None

    if module.check_mode:
        node = cluster.nodes().get(name)
        if node is None or patch_for(node, params["labels"], params["taints"]):
            report()
    plan.then(partial(wait_until, params["timeout"], obstacle))


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

#!/usr/bin/python
"""Finds what in a Talos cluster is not at the wanted version. It changes nothing."""

from __future__ import annotations

import json
import re
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = r"""
module: talos_outdated
short_description: List the Talos nodes that need an upgrade, control planes first
description:
  - A node that waits for its first configuration needs none, and nor does a cluster that was never bootstrapped.
  - Fails if an upgrade is due while a node does not answer, or if it would skip a minor version.
author: siteform
options:
  talosconfig: {description: The cluster's client configuration., type: path, required: true}
  talos_version: {description: The wanted Talos version., type: str, required: true}
  kubernetes_version: {description: The wanted Kubernetes version., type: str, required: true}
  nodes: {description: The nodes as in C(talos_upgrade_nodes)., type: list, elements: dict, required: true}
  addresses: {description: Each node's C(address) and C(endpoint) by name., type: dict, required: true}
  timeout: {description: Seconds to wait for a node to answer., type: int, default: 600}
"""

EXAMPLES = r"""
- name: Find what is outdated
  talos_outdated:
    talosconfig: talosconfig
    talos_version: v1.12.2
    kubernetes_version: v1.35.0
    nodes: [{name: cp, role: controlplane, schematic: 376567988ad3, installer: example.org/installer:v1.12.2}]
    addresses: {cp: {address: 10.0.0.2, endpoint: 10.0.0.2}}
"""

RETURN = r"""
nodes:
  description: The nodes to upgrade in order. One that Talos will not drain has its name in Kubernetes as C(drain).
  returned: success
  type: list
  elements: dict
members: {description: The addresses of the configured nodes by role., returned: once bootstrapped, type: dict}
kubernetes: {description: Whether Kubernetes needs an upgrade., returned: success, type: bool}
control_plane: {description: The address of a member that can judge the cluster's health., returned: success, type: str}
silent: {description: The names of the nodes that did not answer., returned: success, type: list, elements: str}
"""

Node = dict[str, Any]
CALL_SECONDS = 20
# From this minor on, in both talosctl and the node, talosctl drains the node. Before it, the node drains itself.
CLIENT_DRAINS = 13


class TalosError(Exception):
    """The message is for the operator."""


@dataclass
class Running:
    node: Node
    talos: str
    schematic: str | None
    kubelet: str | None
    has_etcd_data: bool

    def __str__(self) -> str:
        return str(self.node["name"])


@dataclass
class Silent:
    node: Node
    error: str

    def __str__(self) -> str:
        return f"{self.node['name']} ({self.node['address']}) does not answer: {self.error}"


@dataclass
class Answers:
    running: list[Running]
    silent: list[Silent]


def documents(text: str) -> list[dict[str, Any]]:
    """talosctl prints one JSON document after another."""
    found = []
    while text := text.lstrip():
        document, end = json.JSONDecoder().raw_decode(text)
        found.append(document)
        text = text[end:]
    return found


def target_of(node: Node) -> tuple[str, str]:
    return f"--nodes={node['address']}", f"--endpoints={node['endpoint']}"


class Cluster:
    def __init__(self, program: str, talosconfig: str, timeout: int) -> None:
        self._command = [program, f"--talosconfig={talosconfig}"]
        self._timeout = timeout

    def ask(self, nodes: list[Node]) -> Answers:
        """Asks each node once, and all at the same time. One in maintenance mode is neither running nor silent."""
        with ThreadPoolExecutor() as pool:
            found = list(pool.map(self._inspect, nodes))
        return Answers(
            [each for each in found if isinstance(each, Running)], [each for each in found if isinstance(each, Silent)]
        )

    def wait(self, nodes: list[Node], enough: Callable[[Answers], bool]) -> Answers:
        """Asks until none is silent or the answers are enough. A node may have just been created."""
        deadline = time.monotonic() + self._timeout
        while (answers := self.ask(nodes)).silent and not enough(answers):
            if time.monotonic() >= deadline:
                raise TalosError("\n".join(map(str, answers.silent)))
            time.sleep(min(5, self._timeout))
        return answers

    def _inspect(self, node: Node) -> Running | Silent | None:
        try:
            return self._read(node)
        except TalosError as error:
            return None if self._in_maintenance(node) else Silent(node, str(error))

    def name_to_drain(self, running: Running) -> str | None:
        """The node's name in Kubernetes, if draining it falls to this computer."""
        if minor(running.talos) < CLIENT_DRAINS or minor(self._run("version", "--client", "--short")) < CLIENT_DRAINS:
            return None
        return str(self._specs(running.node, "nodenames")[0]["nodename"])

    def _specs(self, node: Node, kind: str) -> list[dict[str, Any]]:
        return [item["spec"] for item in documents(self._run("get", kind, "--output=json", *target_of(node)))]

    def _read(self, node: Node) -> Running:
        target, specs = target_of(node), partial(self._specs, node)
        talos = documents(self._run("version", "--json", *target))[0]["version"]["tag"]
        extensions = {spec["metadata"]["name"]: spec["metadata"]["version"] for spec in specs("extensions")}
        kubelet = re.search(r":(v\d+\.\d+\.\d+)", " ".join(spec["image"] for spec in specs("kubeletconfigs")))
        has_etcd_data = node["role"] == "controlplane" and self._exists("/var/lib/etcd/member", target)
        return Running(node, talos, extensions.get("schematic"), kubelet.group(1) if kubelet else None, has_etcd_data)

    def _exists(self, path: str, target: tuple[str, str]) -> bool:
        try:
            self._run("list", path, *target)
        except TalosError as error:
            if "no such file" in str(error):
                return False
            raise
        return True

    def _in_maintenance(self, node: Node) -> bool:
        # A node that is reached through another got its configuration at boot, and the answer would be the other's.
        if not node.get("direct", True):
            return False
        try:
            self._run("get", "machinestatus", "--insecure", f"--nodes={node['endpoint']}")
        except TalosError:
            return False
        return True

    def _run(self, *args: str) -> str:
        argv = [self._command[0], *args, *self._command[1:]]
        try:
            done = subprocess.run(argv, capture_output=True, text=True, timeout=CALL_SECONDS, check=False)
        except subprocess.TimeoutExpired as error:
            raise TalosError(f"no answer in {CALL_SECONDS} s") from error
        if done.returncode != 0:
            raise TalosError(done.stderr.strip())
        return done.stdout


def minor(version: str) -> int:
    return int(version.split(".")[1])


def refuse_leaps(running: list[Running], kubernetes: str) -> None:
    for node in running:
        talos = node.node["talos_version"]
        if abs(minor(talos) - minor(node.talos)) > 1:
            raise TalosError(f"{node} runs Talos {node.talos}. Go to {talos} one minor version at a time.")
        if node.kubelet and minor(kubernetes) - minor(node.kubelet) > 1:
            raise TalosError(f"{node} runs Kubernetes {node.kubelet}. Go to {kubernetes} one minor version at a time.")
        if node.kubelet and minor(kubernetes) < minor(node.kubelet):
            raise TalosError(f"{node} runs Kubernetes {node.kubelet}, which cannot go back to {kubernetes}.")


def survey(cluster: Cluster, nodes: list[Node], kubernetes: str) -> dict[str, Any]:
    def voters(answers: Answers) -> list[Running]:
        return [node for node in answers.running if node.has_etcd_data]

    def outdated(answers: Answers) -> list[Running]:
        refuse_leaps(answers.running, kubernetes)
        return [
            node
            for node in answers.running
            if (node.talos, node.schematic) != (node.node["talos_version"], node.node["schematic"])
        ]

    def has_old_kubelet(answers: Answers) -> bool:
        """upgrade-k8s does the kubelets last, so they also show an upgrade that was cut short."""
        return any(node.kubelet not in (None, kubernetes) for node in answers.running)

    roles = {role: [node for node in nodes if node["role"] == role] for role in ("controlplane", "worker")}
    # Before the bootstrap, a configured worker may not answer at all.
    known = voters(cluster.wait(roles["controlplane"], lambda answers: bool(voters(answers))))
    if not known:
        return {"nodes": [], "kubernetes": False, "control_plane": None, "silent": []}
    # An upgrade needs every node. Without one, nothing waits for a node that is down.
    found = cluster.wait(
        roles["controlplane"] + roles["worker"], lambda answers: not (outdated(answers) or has_old_kubelet(answers))
    )
    return {
        "nodes": [{**node.node, "drain": cluster.name_to_drain(node)} for node in outdated(found)],
        "members": {
            role: [node.node["address"] for node in found.running if node.node["role"] == role] for role in roles
        },
        "kubernetes": has_old_kubelet(found),
        "control_plane": known[0].node["address"],
        "silent": [each.node["name"] for each in found.silent],
    }


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "talosconfig": {"type": "path", "required": True},
            "talos_version": {"type": "str", "required": True},
            "kubernetes_version": {"type": "str", "required": True},
            "nodes": {"type": "list", "elements": "dict", "required": True},
            "addresses": {"type": "dict", "required": True},
            "timeout": {"type": "int", "default": 600},
        },
        supports_check_mode=True,
    )
    params = module.params
    cluster = Cluster(module.get_bin_path("talosctl", required=True), params["talosconfig"], params["timeout"])
    # By hand, the addresses are those of the last deploy. A node that they lack does not exist yet.
    addresses = params["addresses"]
    nodes = [{**node, **addresses[node["name"]]} for node in params["nodes"] if node["name"] in addresses]
    for node in nodes:
        node["talos_version"] = node.get("talos_version") or params["talos_version"]
    try:
        module.exit_json(changed=False, **survey(cluster, nodes, params["kubernetes_version"]))
    except TalosError as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()

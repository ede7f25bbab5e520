"""Decides, from a survey of the machines and before any change, how a cluster gets to what the site says."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Data = dict[str, Any]
ARCHITECTURES = {"x86_64": ("k3s", "amd64"), "aarch64": ("k3s-arm64", "arm64")}
# A new voter joins before any member restarts: with the one that it replaces dead, a restart would lose the quorum.
FOUND, REPAIR, JOIN, MEMBER, AGENT = range(5)
# The first release with etcd 3.5.26, the only one from which etcd 3.6, in k3s 1.34, starts safely.
BEFORE_ETCD_3_6 = "v1.33.7+k3s3"


@dataclass
class Node:
    host: str
    name: str
    role: str
    survey: Data
    in_play: bool

    def has(self, fact: str) -> bool:
        return bool(self.survey.get(fact))

    @property
    def version(self) -> str | None:
        """The version that last ran, so that an upgrade that never started can be taken back."""
        found: str | None = (self.survey.get("started") or self.survey).get("version")
        return found if self.has("member") else None


def minor(version: str) -> int:
    return int(version.split(".")[1])


def numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", re.sub(r"-rc\d+|k3s", "", version))]


def names(nodes: list[Node]) -> str:
    return ", ".join(node.host for node in nodes)


class Cluster:
    def __init__(self, nodes: list[Node], wanted: Data) -> None:
        self.nodes = nodes
        self.wanted = wanted
        self.voters = [node for node in nodes if node.role != "agent"]
        self.members = [node for node in self.voters if node.has("member")]
        self.servers = [node for node in nodes if node.role == "server"]
        # The server that the others join and that runs kubectl: the fittest, or else the first.
        self.control = max(self.servers, key=lambda node: [node.has(fact) for fact in ("serving", "rotated", "member")])
        self.changing = {
            kind: [node for node in self.members if node.survey["differs"][kind]] for kind in ("server", "agent")
        }
        self.rotate = bool(self.changing["server"]) and not any(node.has("rotated") for node in self.members)

    def turn(self, node: Node) -> int:
        if node.role == "agent":
            return AGENT
        if node.has("member"):
            return MEMBER if node.has("active") else REPAIR
        return FOUND if node is self.control else JOIN

    def is_fresh(self, node: Node) -> bool:
        """Whether the node joins anew. An agent that outlived its cluster does."""
        stale = node.role == "agent" and node.survey["authority"] != self.control.survey.get("authority")
        return stale or not node.has("member")

    def membership_problems(self) -> Iterator[str]:
        unseen = [node for node in self.voters if not node.survey]
        if not self.members and unseen:
            yield f"{names(unseen)} cannot be reached and may hold the cluster, so no new one is founded."
        elif not self.members and not self.control.in_play:
            yield f"There is no cluster to join yet. Include {self.control.host} in the run."
        elif self.members and not self.control.has("member"):
            yield f"Only {names(self.members)} still holds the cluster, and no server does. Restore a snapshot."
        elif self.members and not self.control.in_play and not self.control.has("serving"):
            yield f"No server answers. Include {names(self.voters)} in the run."
        if len({node.survey["authority"] for node in self.members if node.has("authority")}) > 1:
            yield f"{names(self.members)} hold different clusters. Rebuild those that do not belong to this one."

    def node_problems(self, node: Node) -> Iterator[str]:
        if node.survey["machine"] not in ARCHITECTURES:
            yield f"{node.host} is a {node.survey['machine']} machine. Only x86_64 and aarch64 are supported."
        if not node.has("address"):
            yield f"{node.host} does not have the address that the site gives it."
        started = node.survey["started"]
        if started and (started["name"], started["role"] == "agent") != (node.name, node.role == "agent"):
            yield (
                f"{node.host} joined as the {started['role']} {started['name']}. "
                f"It must leave the cluster before it can be the {node.role} {node.name}."
            )

    def range_problems(self) -> Iterator[str]:
        started = self.control.survey.get("started") or {}
        for key, was in started.get("ranges", {}).items():
            if self.members and self.wanted["config"].get(key, was) != was:
                yield f"The cluster was founded with {key} {was}, and k3s cannot change that."

    def encryption_problems(self) -> Iterator[str]:
        wanted = str(self.wanted["config"].get("secrets-encryption")).lower() == "true"
        if others := [node for node in self.members if node.survey["encrypts"] not in (None, wanted)]:
            yield (
                f"{names(others)} has secrets-encryption {'off' if wanted else 'on'}, and a restart with the other "
                "setting can leave the Secrets unreadable. Follow k3s's guide to `k3s secrets-encrypt` by hand, "
                "with /etc/rancher/k3s/config.yaml on every voter, and only then change the site. "
                "Turning it on needs at least v1.33.10, v1.34.6 or v1.35.3."
            )

    def version_problems(self) -> Iterator[str]:
        wanted = self.wanted["version"]
        for node in self.nodes:
            if not node.version or (node.role == "agent" and self.is_fresh(node)):
                continue
            have = minor(node.version)
            if minor(wanted) > have + 1:
                yield f"{node.host} runs {node.version}, and {wanted} would skip a minor. Go to v1.{have + 1} first."
            elif minor(wanted) < have:
                yield f"{node.host} runs {node.version}, and k3s cannot go back a minor, to {wanted}."
            elif node.role != "agent" and minor(wanted) == 34 and numbers(node.version) < numbers(BEFORE_ETCD_3_6):
                yield (
                    f"{node.host} runs {node.version}, whose etcd cannot safely go to that of {wanted}. "
                    f"Go to {BEFORE_ETCD_3_6} or a later v1.33 first."
                )
        behind = [node for node in self.members if not node.in_play and node.version != wanted]
        if behind and any(node.in_play and node.role == "agent" for node in self.nodes):
            yield f"Servers go to {wanted} before agents do. Include {names(behind)} in the run."

    def token_problems(self) -> Iterator[str]:
        for kind, nodes in self.changing.items():
            now = self.wanted["revisions"][kind]
            if kind == "server" and not self.rotate:
                continue
            if any(not is_later(now, node.survey["revisions"].get(kind)) for node in nodes):
                yield (
                    f"TF_VAR_{now['name']} is not the {kind} token that the cluster has. "
                    f"To rotate the token, raise the revision of the secret {now['name']}."
                )
                return
        if not any(self.changing.values()):
            return
        if absent := [node for node in self.voters if not node.in_play or not node.has("member")]:
            yield f"A token changes on all voters in one run. Join {names(absent)} with the old token, and include it."
        elif self.rotate and not self.control.has("serving"):
            yield "No server answers, so the token cannot be rotated. Bring the cluster up with the old token first."

    def problems(self, me: Node) -> list[str]:
        found = [*self.membership_problems(), *self.range_problems(), *self.version_problems(), *self.token_problems()]
        # The wanted config is that of the node that asks, and an agent's says nothing of encryption.
        found += self.encryption_problems() if me.role != "agent" else []
        return found + [problem for node in self.nodes if node.in_play for problem in self.node_problems(node)]


def is_later(now: Data, recorded: Data | None) -> bool:
    return recorded is not None and (
        now["name"] != recorded["name"] or int(now["revision"]) > int(recorded["revision"])
    )


def k3s_plan(
    nodes: list[Data], host: str, surveyed: list[str], results: list[Data], others: list[Data], wanted: Data
) -> Data:
    """One host's part of the plan. `results` are the surveys of `surveyed`; `others`, of voters outside the run."""
    surveys = {other["item"]["host"]: other.get("survey", {}) for other in others}
    surveys.update({name: result["survey"] for name, result in zip(surveyed, results, strict=True)})
    cluster = Cluster(
        [Node(n["host"], n["name"], n["role"], surveys.get(n["host"], {}), n["host"] in surveyed) for n in nodes],
        wanted,
    )
    me = next(node for node in cluster.nodes if node.host == host)
    file, architecture = ARCHITECTURES.get(me.survey["machine"], ("", ""))
    interfaces = {node.survey["interface"] for node in cluster.servers if node.survey}
    servers = [cluster.control, *(node for node in cluster.servers if node is not cluster.control)]
    turn = cluster.turn(me)
    return {
        "problems": cluster.problems(me),
        "turn": [turn, cluster.nodes.index(me)],
        "starts_first": turn in (FOUND, REPAIR),
        "founds": turn == FOUND,
        "fresh": cluster.is_fresh(me),
        "control": cluster.control.host,
        "serving": cluster.control.has("serving"),
        # One host of the run does what is done once for the cluster.
        "leads": me is next(node for node in cluster.nodes if node.in_play),
        "rotate": cluster.rotate,
        "join": [
            f"https://{node.survey['address']}:6443" for node in servers if node is not me and node.has("address")
        ],
        "file": file,
        "checksums": f"sha256sum-{architecture}.txt",
        "vip_interface": interfaces.pop() if len(interfaces) == 1 else None,
    }


def k3s_secret_problems(tokens: list[str], others: list[str]) -> list[str]:
    """Takes the names of secrets, and says what is wrong with their values without showing them."""
    values = {name: os.environ.get(f"TF_VAR_{name}", "").strip() for name in [*tokens, *others] if name}
    problems = [f"TF_VAR_{name} is empty or not set." for name, value in values.items() if not value]
    # k3s takes these forms for a token that pins a CA and for a bootstrap token, and neither can found a cluster.
    unfit = re.compile(r"K10.*|[a-z0-9]{6}\.[a-z0-9]{16}|.*\s.*", re.DOTALL)
    advice = "must be a plain password without spaces, such as `openssl rand -hex 32` prints."
    return problems + [f"TF_VAR_{name} {advice}" for name in tokens if name and unfit.fullmatch(values[name])]


def k3s_secret_values(secrets: dict[str, str]) -> dict[str, str]:
    return {setting: os.environ[f"TF_VAR_{name}"].strip() for setting, name in secrets.items()}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {function.__name__: function for function in (k3s_plan, k3s_secret_problems, k3s_secret_values)}

"""A cluster's HA configuration, with groups (Proxmox 8) or with rules (Proxmox 9)."""

from __future__ import annotations

import time

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.pve_entries import Section, joined, split
from ansible.module_utils.siteform_plan import Failure, Json, Plan
from ansible.module_utils.siteform_pvesh import pvesh_get

NODE_RULE = "node-affinity"
RESOURCE_RULE = "resource-affinity"


def members(rule: Json) -> set[str]:
    return set(split(rule["resources"]))


def node_list(priorities: dict[str, int]) -> str:
    """One spelling for one preference: only the order of priorities counts, and Proxmox drops `:0`."""
    ranks = sorted(set(priorities.values()))
    if len(ranks) == 1:
        return str(joined(set(priorities)))
    return str(joined({f"{node}:{ranks.index(priority) + 1}" for node, priority in priorities.items()}))


def nodes_of(entry: Json) -> str:
    pairs = (item.partition(":") for item in split(entry["nodes"]))
    return node_list({node: int(priority or 0) for node, _, priority in pairs})


class Ha:
    def __init__(self, module: AnsibleModule, plan: Plan) -> None:
        self.module, self.plan = module, plan
        self.resource_section = Section(module, plan, "/cluster/ha/resources", "HA resource", "sid")
        self.group_section = Section(module, plan, "/cluster/ha/groups", "HA group", "group")
        self.rule_section = Section(module, plan, "/cluster/ha/rules", "HA rule", "rule")
        self.owns = self.resource_section.owns

        self.resources: dict[str, Json] = self.resource_section.read()
        self.groups = self.read_groups()
        # Proxmox 9 keeps to groups until every node has been upgraded.
        self.has_rules = not self.groups and int(pvesh_get(module, "/version")["release"].split(".")[0]) >= 9
        self.rules: dict[str, Json] = self.rule_section.read() if self.has_rules else {}

    def read_groups(self) -> dict[str, Json]:
        try:
            return dict(self.group_section.read())
        except Failure as error:
            if "migrated to rules" not in str(error):
                raise
            return {}

    def await_manager(self, seconds: int) -> None:
        """Guests are kept apart only on nodes that the manager knows, and it starts with a cluster's first resource."""

        def known_nodes() -> Json:
            status = pvesh_get(self.module, "/cluster/ha/status/manager_status")["manager_status"]
            return dict(status.get("node_status") or {})

        def wait() -> None:
            deadline = time.monotonic() + seconds
            while len(known_nodes()) < 2:
                if time.monotonic() > deadline:
                    raise Failure(
                        f"After {seconds} s the HA manager knows no two nodes to keep guests apart on. "
                        "See `ha-manager status`, and that pve-ha-crm runs on the nodes."
                    )
                time.sleep(1)

        self.plan.then(wait)

    def release(self, sids: set[str]) -> None:
        """Takes resources of the site's own out of its rules and out of HA. The guests run on."""
        for name, rule in list(self.rules.items()):
            rest = members(rule) - sids
            if rest == members(rule) or not self.owns(rule):
                continue
            if len(rest) < (1 if rule["type"] == NODE_RULE else 2):
                self.rule_section.remove(name)
                del self.rules[name]
            else:
                before, after = {"resources": joined(members(rule))}, {"resources": joined(rest)}
                self.rule_section.update(rule, before, after, type=rule["type"])
                rule.update(after)
        for sid in sorted(sids & set(self.resources)):
            if self.owns(self.resources[sid]):
                self.resource_section.remove(sid)
                del self.resources[sid]

    def remove_groups(self, names: set[str]) -> None:
        """Removes those of them that are the site's own, and that no resource uses."""
        unused = names - {resource.get("group") for resource in self.resources.values()}
        for name in sorted(unused & set(self.groups)):
            if self.owns(self.groups[name]):
                self.group_section.remove(name)


def entry_name(*sids: str) -> str:
    """The name of a group or rule. VMIDs are unique in a cluster, so sites that share one cannot collide."""
    return "-".join(["siteform", *sids]).replace(":", "-")

#!/usr/bin/python
"""Gives a site a Proxmox user and a token, with exactly the given privileges."""

from __future__ import annotations

from functools import partial

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.pve_entries import OWNER_ARGUMENT, Section, joined, split
from ansible.module_utils.siteform_plan import Json, Plan, run
from ansible.module_utils.siteform_pvesh import flags, pvesh, pvesh_get, pvesh_json

DOCUMENTATION = r"""
module: pve_token
short_description: Give a site a Proxmox user and a token, with exactly the given privileges
description:
  - The user is OWNER@pve and has no password. Each grant is a role, OWNER.NAME.
  - Proxmox shows a token's secret once, so C(token) is returned only when the token is made.
author: siteform
options:
  owner: {description: The site's owner tag., type: str, required: true}
  grants: {description: As pve_host_token_grants., type: list, elements: dict, required: true}
  renew: {description: Replace the token., type: bool, default: false}
"""

ARGUMENTS: Json = {
    "owner": OWNER_ARGUMENT,
    "renew": {"type": "bool", "default": False},
    "grants": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "name": {"type": "str", "required": True},
            "paths": {"type": "list", "elements": "str", "required": True},
            "privileges": {"type": "list", "elements": "str", "required": True},
            "propagate": {"type": "bool", "default": True},
            "version": {"type": "int"},
        },
    },
}

TOKEN = "terraform"


def role_prefix(owner: str) -> str:
    """Proxmox keeps the names that begin with PVE, in any case, for its own roles."""
    return f"siteform.{owner}." if owner.lower().startswith("pve") else f"{owner}."


def plan_grants(module: AnsibleModule, plan: Plan, user: str) -> None:
    version = int(pvesh_get(module, "/version")["release"].split(".")[0])
    prefix = role_prefix(module.params["owner"])
    grants = {prefix + grant["name"]: grant for grant in module.params["grants"] if grant["version"] in (None, version)}

    roles = {role["roleid"]: joined(split(role.get("privs"))) for role in pvesh_get(module, "/access/roles")}
    for role, grant in grants.items():
        privileges = joined(set(grant["privileges"]))
        call = ["set", f"/access/roles/{role}"] if role in roles else ["create", "/access/roles", "--roleid", role]
        if roles.get(role) != privileges:
            plan.change(
                f"Role {role}",
                roles.get(role, "absent"),
                privileges,
                partial(pvesh, module, *call, "--privs", privileges),
            )

    acl = pvesh_get(module, "/access/acl")
    held = {(entry["path"], entry["roleid"]): bool(entry["propagate"]) for entry in acl if entry["ugid"] == user}
    wanted = {(path, role): grant["propagate"] for role, grant in grants.items() for path in grant["paths"]}

    def set_acl(path: str, role: str, **options: int) -> None:
        pvesh(module, "set", "/access/acl", *flags({"path": path, "roles": role, "users": user, **options}))

    for (path, role), propagate in wanted.items():
        if held.get((path, role)) != propagate:
            plan.change(f"{role} on {path}", "not held", "held", partial(set_acl, path, role, propagate=int(propagate)))
    # What an administrator has granted by other roles stays.
    surplus = [(path, role) for path, role in held if role.startswith(prefix) and (path, role) not in wanted]
    for path, role in surplus:
        plan.change(f"{role} on {path}", "held", "not held", partial(set_acl, path, role, delete=1))
    of_others = {entry["roleid"] for entry in acl if entry["ugid"] != user}
    for role in sorted({role for _, role in surplus} - set(grants) - of_others):
        plan.change(f"Role {role}", roles[role], "absent", partial(pvesh, module, "delete", f"/access/roles/{role}"))


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    user = f"{module.params['owner']}@pve"
    users = Section(module, plan, "/access/users", "User", "userid")
    entry = users.read().get(user)
    if entry is None:
        users.add(user, {"enable": 1})
    elif not users.owns(entry):
        plan.refusals.append(f"User {user} was not made by this site. Remove it, or set another `cluster.owner_tag`.")
    plan_grants(module, plan, user)

    path = f"/access/users/{user}/token"
    exists = entry is not None and any(token["tokenid"] == TOKEN for token in pvesh_get(module, path))

    def create() -> None:
        if exists:
            pvesh(module, "delete", f"{path}/{TOKEN}")
        # The user exists for this token alone, so the token needs no privileges of its own.
        made = pvesh_json(module, "create", f"{path}/{TOKEN}", "--privsep", "0")
        plan.results["token"] = f"{made['full-tokenid']}={made['value']}"

    if module.params["renew"] or not exists:
        plan.change(f"Token {user}!{TOKEN}", "old" if exists else "absent", "new", create)


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

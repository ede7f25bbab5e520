#!/usr/bin/python
"""Gives a node its binary, settings and unit, and restarts k3s if it last started with others.

That record is written only once k3s is up, so the run after an interrupted one still restarts it.
"""

from __future__ import annotations

import hashlib
import json
import os
from functools import partial
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_files import PRIVATE, plan_file, read, write
from ansible.module_utils.siteform_k3s import (
    BINARY,
    DATA,
    ETC,
    STARTED,
    is_active,
    is_serving,
    read_json,
    unit_of,
    version_of,
    wait_until,
)
from ansible.module_utils.siteform_plan import Failure, Json, Plan, command, run

ARGUMENTS: Json = {
    **{key: {"type": "str", "required": True} for key in ("name", "role", "version", "download", "unit")},
    **{key: {"type": "str", "default": ""} for key in ("address", "interface", "restore_from")},
    **{key: {"type": "bool", "default": False} for key in ("founds", "fresh")},
    **{
        key: {"type": "list", "elements": "str", "default": []}
        for key in ("join", "tls_sans", "taints", "unhealthy_voters")
    },
    "config": {"type": "dict", "default": {}},
    "secret_config": {"type": "dict", "default": {}, "no_log": True},
    "timeout": {"type": "int", "required": True},
}

CONFIG = ETC / "config.yaml"
HEADER = "# Written by siteform. Each value is JSON, which is also YAML.\n"
Settings = dict[str, Any]


def way_in(params: Settings) -> Settings:
    """A member keeps the server that it joined through, for as long as that is one."""
    lines = (read(CONFIG) or "").splitlines()
    kept = [url for url in params["join"] if f"server: {json.dumps(url)}" in lines]
    founded = "cluster-init: true" in lines and not params["fresh"]
    if params["founds"] or founded or not params["join"]:
        return {"cluster-init": True}
    return {"server": (params["join"] if params["fresh"] else [*kept, *params["join"]])[0]}


def own_settings(params: Settings) -> Settings:
    settings = {"node-name": params["name"], "token-file": str(ETC / "token")}
    if params["address"]:
        settings |= {"node-ip": params["address"], "flannel-iface": params["interface"]}
    if params["role"] != "agent":
        settings["tls-san"] = params["tls_sans"]
        if (ETC / "agent-token").exists():
            settings["agent-token-file"] = str(ETC / "agent-token")
    if params["role"] == "witness":
        settings |= {f"disable-{part}": True for part in ("apiserver", "controller-manager", "scheduler")}
    return {**settings, **params["config"], **params["secret_config"]}


def restore(module: AnsibleModule, snapshot: Path) -> None:
    flags = ["--cluster-reset", f"--cluster-reset-restore-path={snapshot}", "--etcd-s3=false"]
    argv = ["timeout", str(module.params["timeout"]), BINARY, "server", *flags]
    # On a new machine, a reset does not look in token-file.
    _, _, log = module.run_command(argv, environ_update={"K3S_TOKEN": (read(ETC / "token") or "").strip()})
    snapshot.unlink()
    if "cluster membership has been reset" not in log:
        tail = "\n".join(log.splitlines()[-15:])
        raise Failure(f"k3s cannot restore the snapshot, which needs the token of its day. Its log ends:\n{tail}")


def start(module: AnsibleModule, unit: str) -> None:
    def obstacle() -> str | None:
        if is_active(module, unit) and (module.params["role"] != "server" or is_serving(module)):
            return None
        return f"{unit} is not up."

    command(module, "systemctl", "daemon-reload")
    command(module, "systemctl", "stop", unit)
    if module.params["restore_from"]:
        restore(module, Path(module.params["restore_from"]))
    # The unit has no start timeout, so a blocking start would outlast any failed join.
    command(module, "systemctl", "enable", "--now", "--no-block", unit)
    try:
        wait_until(module.params["timeout"], obstacle)
    except Failure as error:
        log = module.run_command(["journalctl", "--unit", unit, "--lines=15", "--output=cat"])[1]
        raise Failure(f"{error} Its log ends:\n{log}") from error


def install(module: AnsibleModule) -> None:
    download, version = module.params["download"], module.params["version"]
    if (found := version_of(module, download)) != version:
        raise Failure(f"The mirror's binary is {found or 'not k3s'}, not {version}.")
    os.replace(download, BINARY)


def plan_files(plan: Plan, params: Settings, settings: Settings) -> None:
    if params["fresh"] and params["role"] == "agent":
        for pattern in ("*.crt", "*.key", "*.kubeconfig", "etc/*-load-balancer.json"):
            for leftover in (DATA / "agent").glob(pattern):
                plan_file(plan, leftover, None)
    # k3s reads these only as it joins, so a change in them needs no restart.
    config = settings | way_in(params) | {"node-taint": params["taints"]}
    lines = [f"{key}: {json.dumps(value)}\n" for key, value in sorted(config.items()) if value != []]
    plan_file(plan, CONFIG, HEADER + "".join(lines), PRIVATE)
    plan_file(plan, Path("/etc/systemd/system", unit_of(params["role"])), params["unit"], 0o644)
    for name in ("kubectl", "crictl", "ctr"):
        if not os.path.lexists(link := Path(BINARY).with_name(name)):
            plan.change(str(link), "absent", "k3s", partial(link.symlink_to, "k3s"))


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    params = module.params
    unit = unit_of(params["role"])
    tokens = [(read(ETC / name) or "").strip() for name in ("token", "agent-token")]
    module.no_log_values.update(filter(None, tokens))
    settings = own_settings(params)
    inputs = json.dumps([params["version"], settings, params["unit"], tokens], sort_keys=True)
    digest = hashlib.sha256(inputs.encode()).hexdigest()

    active, version = is_active(module, unit), version_of(module)
    upgrade = version != params["version"]
    restart = upgrade or params["fresh"] or not active or read_json(STARTED).get("digest") != digest
    plan.results["restarted"] = restart
    if restart and active and params["unhealthy_voters"] and not params["fresh"]:
        unhealthy = ", ".join(params["unhealthy_voters"])
        plan.refusals.append(f"k3s must restart here, which etcd cannot afford while {unhealthy} is unhealthy.")
    if upgrade:
        plan.change(BINARY, version or "absent", params["version"], partial(install, module))
    plan_files(plan, params, settings)
    if restart:
        plan.change(unit, "running" if active else "stopped", "started anew", partial(start, module, unit))
        ranges = {key: settings[key] for key in ("cluster-cidr", "service-cidr") if key in settings}
        identity = {"name": params["name"], "role": params["role"], "version": params["version"], "ranges": ranges}
        plan.then(partial(write, STARTED, json.dumps({"digest": digest, "as": identity}), PRIVATE))


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

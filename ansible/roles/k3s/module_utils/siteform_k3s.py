"""Where k3s keeps things on a node, and how to wait for it."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_files import read
from ansible.module_utils.siteform_plan import Failure

BINARY = "/usr/local/bin/k3s"
KUBECTL = [BINARY, "kubectl"]
PORT = 6443
ETC = Path("/etc/rancher/k3s")
DATA = Path("/var/lib/rancher/k3s")
NODE_PASSWORD = Path("/etc/rancher/node/password")
ETCD_LOG = DATA / "server/db/etcd/member/wal"
# What the node last started with, written only once it was up.
STARTED = Path("/var/lib/siteform/k3s.json")


def unit_of(role: str) -> str:
    return "k3s-agent.service" if role == "agent" else "k3s.service"


def read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(read(path) or "{}"))


def version_of(module: AnsibleModule, binary: str = BINARY) -> str | None:
    if not Path(binary).exists():
        return None
    status, out, _ = module.run_command([binary, "--version"])
    return str(out.split()[2]) if status == 0 and out.startswith("k3s version ") else None


def is_active(module: AnsibleModule, unit: str) -> bool:
    return bool(module.run_command(["systemctl", "is-active", "--quiet", unit])[0] == 0)


def is_serving(module: AnsibleModule) -> bool:
    return bool(module.run_command([*KUBECTL, "get", "--raw=/readyz", "--request-timeout=10s"])[0] == 0)


def server_password() -> str:
    """The password in k3s's own copy of the token, K10<hash>::server:<password>."""
    return (read(DATA / "server/token") or "").strip().partition("::server:")[2]


def wait_until(timeout: int, obstacle: Callable[[], str | None]) -> None:
    """Asks until nothing is in the way. At the deadline, raises what still is."""
    deadline = time.monotonic() + timeout
    pause = 0.25
    while (found := obstacle()) is not None:
        if time.monotonic() >= deadline:
            raise Failure(f"After {timeout} seconds, {found}")
        time.sleep(pause)
        pause = min(pause * 2, 3)

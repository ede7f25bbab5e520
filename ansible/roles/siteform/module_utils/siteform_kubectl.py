"""Runs kubectl for a module. Objects travel by standard input, so no secret is on a command line."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_plan import Failure

Object = dict[str, Any]


class KubectlError(Failure):
    """kubectl failed; the message is what it said."""


class Kubectl:
    def __init__(self, module: AnsibleModule, command: Sequence[str], kubeconfig: str | None = None) -> None:
        self._module = module
        self._command = [*command, *([f"--kubeconfig={kubeconfig}"] if kubeconfig else [])]

    def attempt(self, *args: str, objects: Sequence[Object] | None = None) -> tuple[int, str, str]:
        """Returns the exit status and both outputs."""
        argv = [*self._command, *args]
        data = None
        if objects is not None:
            argv.append("--filename=-")
            data = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)})
        status, out, err = self._module.run_command(argv, data=data, expand_user_and_vars=False)
        return status, out, err.strip()

    def run(self, *args: str, objects: Sequence[Object] | None = None) -> str:
        status, out, err = self.attempt(*args, objects=objects)
        if status != 0:
            raise KubectlError(f"kubectl {args[0]} failed: {err or out.strip()}")
        return out

    def read(self, *args: str, objects: Sequence[Object] | None = None) -> list[Object]:
        """Runs a command that prints objects, and returns them."""
        return parse_objects(self.run(*args, "--output=json", objects=objects))


def parse_objects(text: str) -> list[Object]:
    """kubectl prints nothing, one object, a List, or several documents in a row."""
    decoder = json.JSONDecoder()
    found: list[Object] = []
    rest = text.lstrip()
    while rest:
        document, end = decoder.raw_decode(rest)
        found.extend(document["items"] if document["kind"] == "List" else [document])
        rest = rest[end:].lstrip()
    return found

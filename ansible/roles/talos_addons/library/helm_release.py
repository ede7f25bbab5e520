#!/usr/bin/python
"""Installs or upgrades a Helm release, but only if its version or values differ."""

from __future__ import annotations

import json
from functools import partial
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_plan import Failure, Json, Plan, run

DOCUMENTATION = r"""
module: helm_release
short_description: Have a Helm release at a version, with exactly these values
description:
  - It does not wait for the workloads, since one release may need another to start. It returns them instead.
  - A release that failed, or whose Helm was killed, is taken up again.
author: siteform
options:
  kubeconfig: {description: The cluster., type: path, required: true}
  name: {description: The name of the release and of its chart., type: str, required: true}
  namespace: {description: An existing namespace., type: str, required: true}
  repository: {description: A chart repository or an C(oci://) location., type: str, required: true}
  version: {description: The chart's version., type: str, required: true}
  values: {description: The values., type: dict, default: {}}
"""

EXAMPLES = r"""
- name: Have Cilium
  helm_release:
    kubeconfig: kubeconfig
    name: cilium
    namespace: kube-system
    repository: https://helm.cilium.io
    version: 1.19.4
"""

RETURN = r"""
workloads: {description: Deployments and DaemonSets as C(kind/name)., returned: success, type: list, elements: str}
"""

ARGUMENTS: Json = {
    "kubeconfig": {"type": "path", "required": True},
    "name": {"type": "str", "required": True},
    "namespace": {"type": "str", "required": True},
    "repository": {"type": "str", "required": True},
    "version": {"type": "str", "required": True},
    "values": {"type": "dict", "default": {}},
}


class Release:
    def __init__(self, module: AnsibleModule) -> None:
        self._module = module
        self._name: str = module.params["name"]
        self._scope = [f"--kubeconfig={module.params['kubeconfig']}", f"--namespace={module.params['namespace']}"]

    def metadata(self) -> dict[str, Any] | None:
        status, out, err = self._attempt("helm", "get", "metadata", self._name, "--output=json")
        if status != 0 and "release: not found" not in err:
            raise Failure(f"helm get failed: {err.strip()}")
        return dict(json.loads(out)) if status == 0 else None

    def matches(self, metadata: dict[str, Any]) -> bool:
        values = json.loads(self._run("helm", "get", "values", self._name, "--output=json")) or {}
        found = (metadata["status"], metadata["version"].removeprefix("v"), values)
        return found == ("deployed", self._module.params["version"], self._module.params["values"])

    def unlock(self, status: str) -> None:
        """A Helm that is killed leaves the release pending, and every later upgrade is refused."""
        if status == "pending-install":
            self._run("helm", "uninstall", self._name)
        elif status.startswith("pending-"):
            self._run("helm", "rollback", self._name)

    def install(self) -> None:
        params = self._module.params
        repository = params["repository"].rstrip("/")
        oci = repository.startswith("oci://")
        chart = [f"{repository}/{self._name}"] if oci else [self._name, f"--repo={repository}"]
        flags = ["--install", "--reset-values", f"--version={params['version']}", "--values=-"]
        self._run("helm", "upgrade", self._name, *chart, *flags, data=json.dumps(params["values"]))

    def workloads(self) -> list[str]:
        manifest = self._run("helm", "get", "manifest", self._name)
        # With --namespace, kubectl would refuse the objects that a chart puts elsewhere.
        argv = ("kubectl", "create", "--dry-run=client", "--validate=false", "--filename=-", "--output=name")
        names = self._run(*argv, data=manifest, scope=self._scope[:1]).split()
        return [name for name in names if name.startswith(("deployment.apps/", "daemonset.apps/"))]

    def _attempt(self, program: str, *args: str, data: str | None = None, scope: list[str] | None = None) -> Any:
        argv = [self._module.get_bin_path(program, required=True), *args, *(scope or self._scope)]
        # Helm would take a folder that is named like the chart for the chart, so it runs in an empty one.
        return self._module.run_command(argv, data=data, cwd=self._module.tmpdir, expand_user_and_vars=False)

    def _run(self, program: str, *args: str, data: str | None = None, scope: list[str] | None = None) -> str:
        status, out, err = self._attempt(program, *args, data=data, scope=scope)
        if status != 0:
            raise Failure(f"{program} {args[0]} failed: {err.strip()}")
        return str(out)


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    release = Release(module)
    metadata = release.metadata()
    if metadata:
        plan.then(partial(release.unlock, metadata["status"]))
    if metadata is None or not release.matches(metadata):
        before = f"{metadata['version']}, {metadata['status']}" if metadata else "absent"
        after = f"{module.params['version']}, with the site's values"
        plan.change(f"release {module.params['name']}", before, after, release.install)
    plan.results["workloads"] = []
    plan.then(lambda: plan.results.update(workloads=release.workloads()))


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

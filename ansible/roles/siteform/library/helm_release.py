#!/usr/bin/python
"""Installs or upgrades a Helm release, but only if its version or values differ."""

from __future__ import annotations

import json
import re
from functools import partial
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_kubectl import Object, parse_objects
from ansible.module_utils.siteform_plan import Failure, Json, Plan, run
from ansible.module_utils.siteform_unlogged import UnloggedModule

DOCUMENTATION = r"""
module: helm_release
short_description: Have a Helm release at a version, with exactly these values
description:
  - A release that failed, or whose Helm was killed, is taken up again.
author: siteform
options:
  kubeconfig: {description: The cluster., type: path, required: true}
  name: {description: The name of the release., type: str, required: true}
  chart: {description: The name of its chart. Left out it is the release's., type: str}
  namespace: {description: It is made if it is missing., type: str, required: true}
  repository: {description: A chart repository or an C(oci://) location., type: str, required: true}
  version: {description: The chart's version., type: str, required: true}
  values: {description: The values., type: dict, default: {}}
  hidden: {description: Texts among the values that no output may show., type: list, elements: str, default: []}
  wait: {description: Seconds that each workload may take to roll out. 0 awaits none., type: int, default: 0}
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
workloads: {description: Its workloads as C(kind/name)., returned: success, type: list, elements: str}
"""

ARGUMENTS: Json = {
    "kubeconfig": {"type": "path", "required": True},
    "name": {"type": "str", "required": True},
    "chart": {"type": "str"},
    "namespace": {"type": "str", "required": True},
    "repository": {"type": "str", "required": True},
    "version": {"type": "str", "required": True},
    "values": {"type": "dict", "default": {}},
    "hidden": {"type": "list", "elements": "str", "default": [], "no_log": True},
    "wait": {"type": "int", "default": 0},
}
WORKLOADS = ("Deployment", "DaemonSet", "StatefulSet")


def title(workload: Object) -> str:
    return f"{workload['kind'].lower()}.apps/{workload['metadata']['name']}"


class Release:
    def __init__(self, module: AnsibleModule) -> None:
        self._module = module
        self._name: str = module.params["name"]
        self._chart: str = module.params["chart"] or self._name
        self._scope = [f"--kubeconfig={module.params['kubeconfig']}", f"--namespace={module.params['namespace']}"]

    def metadata(self) -> dict[str, Any] | None:
        status, out, err = self._attempt("helm", "get", "metadata", self._name, "--output=json")
        if status != 0 and "release: not found" not in err:
            raise Failure(f"helm get failed: {err.strip()}")
        return dict(json.loads(out)) if status == 0 else None

    def matches(self, metadata: dict[str, Any]) -> bool:
        values = json.loads(self._run("helm", "get", "values", self._name, "--output=json")) or {}
        params = self._module.params
        found = (metadata["status"], metadata["chart"], metadata["version"].removeprefix("v"), values)
        return found == ("deployed", self._chart.split("/")[-1], params["version"].removeprefix("v"), params["values"])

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
        chart = [f"{repository}/{self._chart}"] if oci else [self._chart, f"--repo={repository}"]
        flags = ["--install", "--create-namespace", "--reset-values", f"--version={params['version']}", "--values=-"]
        self._run("helm", "upgrade", self._name, *chart, *flags, data=json.dumps(params["values"]))

    def workloads(self) -> list[Object]:
        manifest = self._run("helm", "get", "manifest", self._name)
        # An empty local patch makes kubectl the YAML parser. With --namespace, it would refuse what lies elsewhere.
        argv = ("kubectl", "patch", "--local", "--type=merge", "--patch={}", "--filename=-", "--output=json")
        has_objects = re.search(r"^kind:|\"kind\"", manifest, re.MULTILINE)
        objects = parse_objects(self._run(*argv, data=manifest, scope=self._scope[:1])) if has_objects else []
        return [item for item in objects if item["apiVersion"] == "apps/v1" and item["kind"] in WORKLOADS]

    def await_rollout(self, workload: Object) -> None:
        if (workload["spec"].get("updateStrategy") or {}).get("type") == "OnDelete":
            return
        namespace = workload["metadata"].get("namespace") or self._module.params["namespace"]
        scope = [self._scope[0], f"--namespace={namespace}"]
        self._run(
            "kubectl", "rollout", "status", title(workload), f"--timeout={self._module.params['wait']}s", scope=scope
        )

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

    def finish() -> None:
        for workload in release.workloads():
            plan.results["workloads"].append(title(workload))
            if module.params["wait"]:
                release.await_rollout(workload)

    plan.then(finish)


if __name__ == "__main__":
    run(ARGUMENTS, make_plan, UnloggedModule)

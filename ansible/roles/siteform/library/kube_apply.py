#!/usr/bin/python
"""Makes Kubernetes objects match their manifests, or removes them."""

from __future__ import annotations

import base64
import json
from functools import partial

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_kubectl import Kubectl, KubectlError, Object, parse_objects
from ansible.module_utils.siteform_plan import Json, Plan, run
from ansible.module_utils.siteform_unlogged import UnloggedModule

DOCUMENTATION = r"""
module: kube_apply
short_description: Apply Kubernetes objects with kubectl, and report only what changed
description:
  - Applies on the server side and compares each object before and after. Check mode uses a dry run.
  - Namespaces and CustomResourceDefinitions go first, so one task may hold them and what needs them.
  - Every namespaced object must name its namespace.
author: siteform
options:
  kubectl:
    description: The command, such as C([k3s, kubectl]).
    type: list
    elements: str
    default: [kubectl]
  kubeconfig:
    description: Left out, kubectl finds its own.
    type: path
  objects:
    description: The objects. Give Secrets in O(secrets), or set C(no_log) on the task.
    type: list
    elements: dict
    default: []
  src:
    description: A YAML or JSON file of more objects, on the host where the module runs.
    type: path
  secrets:
    description: Secrets. Their values appear in no log, result, diff or error.
    type: list
    elements: dict
    default: []
    suboptions:
      name: {description: The name., type: str, required: true}
      namespace: {description: The namespace., type: str, required: true}
      labels: {description: The labels., type: dict, default: {}}
      immutable: {description: Whether the API is to refuse other data., type: bool, default: false}
      data: {description: Keys and their values as plain text., type: dict, required: true}
  state:
    description: Whether the objects should exist.
    type: str
    choices: [present, absent]
    default: present
  prune:
    description: First delete the objects of these kinds that match the selector and are not given in this task.
    type: dict
    suboptions:
      kinds: {description: Kinds as kubectl names them., type: list, elements: str, required: true}
      selector: {description: A label selector., type: str, required: true}
      namespace: {description: Left out it means every namespace., type: str}
  wait_for_pods:
    description: Whether deleting a workload waits until its pods are gone. Those on a dead node never go.
    type: bool
    default: true
  timeout:
    description: Seconds to wait for a definition to be served, or a deletion to finish.
    type: int
    default: 120
"""

EXAMPLES = r"""
- name: Store the key
  kube_apply:
    kubectl: [k3s, kubectl]
    objects:
      - {apiVersion: v1, kind: Namespace, metadata: {name: apps}}
    secrets:
      - {name: key, namespace: apps, data: {key: "{{ lookup('ansible.builtin.env', 'TF_VAR_key') }}"}}
"""

RETURN = r"""
created: {description: Objects as C(Kind/namespace/name)., returned: success, type: list, elements: str}
updated: {description: Objects as C(Kind/namespace/name)., returned: success, type: list, elements: str}
deleted: {description: Objects as C(Kind/namespace/name)., returned: success, type: list, elements: str}
"""

SECRET: Json = {
    "name": {"type": "str", "required": True},
    "namespace": {"type": "str", "required": True},
    "labels": {"type": "dict", "default": {}},
    "immutable": {"type": "bool", "default": False},
    "data": {"type": "dict", "required": True, "no_log": True},
}
PRUNE: Json = {
    "kinds": {"type": "list", "elements": "str", "required": True},
    "selector": {"type": "str", "required": True},
    "namespace": {"type": "str"},
}
ARGUMENTS: Json = {
    "kubectl": {"type": "list", "elements": "str", "default": ["kubectl"]},
    "kubeconfig": {"type": "path"},
    "objects": {"type": "list", "elements": "dict", "default": []},
    "src": {"type": "path"},
    "secrets": {"type": "list", "elements": "dict", "default": [], "options": SECRET, "no_log": False},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "prune": {"type": "dict", "options": PRUNE},
    "wait_for_pods": {"type": "bool", "default": True},
    "timeout": {"type": "int", "default": 120},
}

APPLY = ("apply", "--server-side", "--force-conflicts", "--field-manager=siteform")
FOUNDATIONS = ("Namespace", "CustomResourceDefinition")
WORKLOADS = ("Deployment", "DaemonSet", "StatefulSet", "Job")
UNKNOWN_KIND = ("no matches for kind", "ensure CRDs are installed first")
Objects = dict[str, Object]


def by_name(objects: list[Object]) -> Objects:
    def name(item: Object) -> str:
        parts = (item["kind"], item["metadata"].get("namespace"), item["metadata"]["name"])
        return "/".join(part for part in parts if part)

    return {name(item): item for item in objects}


def secret_object(secret: Object) -> Object:
    # With stringData, server-side apply never removes a key that is no longer given.
    data = {key: base64.b64encode(str(value).encode()).decode() for key, value in secret["data"].items()}
    metadata = {key: secret[key] for key in ("name", "namespace", "labels") if secret[key]}
    fixed = {"immutable": True} if secret.get("immutable") else {}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data, **fixed}


def essence(item: Object) -> Object:
    """An object without the parts that controllers move on their own."""
    metadata = {key: dict(item["metadata"].get(key, {})) for key in ("labels", "annotations")}
    metadata["annotations"].pop("deployment.kubernetes.io/revision", None)
    return {**{key: value for key, value in item.items() if key != "status"}, "metadata": metadata}


def show(item: Object) -> str:
    return "(values hidden)" if item["kind"] == "Secret" else json.dumps(essence(item), indent=2, sort_keys=True)


def existing(kubectl: Kubectl, wanted: Objects) -> Objects:
    """A kind that the server does not know has no objects. Any other failed read is an error."""
    if not wanted:
        return {}
    status, out, err = kubectl.attempt("get", "--ignore-not-found", "--output=json", objects=list(wanted.values()))
    if status != 0 and not (err and all(any(text in line for text in UNKNOWN_KIND) for line in err.splitlines())):
        raise KubectlError(f"kubectl get failed: {err}")
    return by_name(parse_objects(out))


def apply(kubectl: Kubectl, wanted: Objects, timeout: int) -> Objects:
    first = [item for item in wanted.values() if item["kind"] in FOUNDATIONS]
    rest = [item for item in wanted.values() if item["kind"] not in FOUNDATIONS]
    applied = kubectl.read(*APPLY, objects=first) if first else []
    pending = [item for item in applied if item["kind"] == "CustomResourceDefinition" and not established(item)]
    if pending:
        kubectl.run("wait", "--for=condition=Established", f"--timeout={timeout}s", objects=pending)
    return by_name(applied + (kubectl.read(*APPLY, objects=rest) if rest else []))


def established(definition: Object) -> bool:
    conditions = definition.get("status", {}).get("conditions") or []
    return any(item["type"] == "Established" and item["status"] == "True" for item in conditions)


def predict(kubectl: Kubectl, wanted: Objects, before: Objects) -> Objects:
    # A dry run of a new object fails when its namespace or its definition is new too.
    known = [item for name, item in wanted.items() if name in before]
    return {**wanted, **(by_name(kubectl.read(*APPLY, "--dry-run=server", objects=known)) if known else {})}


def strays(kubectl: Kubectl, prune: Object, kept: Objects) -> Objects:
    scope = f"--namespace={prune['namespace']}" if prune["namespace"] else "--all-namespaces"
    found = by_name(kubectl.read("get", ",".join(prune["kinds"]), scope, f"--selector={prune['selector']}"))
    return {name: item for name, item in found.items() if name not in kept}


def delete(kubectl: Kubectl, doomed: Objects, timeout: int, *, wait_for_pods: bool) -> None:
    has_pods = any(item["kind"] in WORKLOADS for item in doomed.values())
    cascade = "foreground" if has_pods and wait_for_pods else "background"
    options = ("--ignore-not-found", f"--cascade={cascade}", f"--timeout={timeout}s")
    kubectl.run("delete", *options, objects=list(doomed.values()))


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    params = module.params
    kubectl = Kubectl(module, params["kubectl"], params["kubeconfig"])
    secrets = [secret_object(secret) for secret in params["secrets"]]
    module.no_log_values.update(value for secret in secrets for value in secret["data"].values() if value)
    objects = [*secrets, *params["objects"]]
    if params["src"]:
        # An empty local patch makes kubectl the YAML parser, which the host may otherwise lack.
        objects += kubectl.read("patch", "--local", "--type=merge", "--patch={}", f"--filename={params['src']}")
    wanted = by_name(objects)
    before = existing(kubectl, wanted)

    # Deletions come first and wait for the pods, which may hold a port or a card that a new object needs.
    doomed = dict(before) if params["state"] == "absent" else {}
    if params["prune"]:
        doomed.update(strays(kubectl, params["prune"], wanted))
    plan.results.update(created=[], updated=[], deleted=list(doomed))
    if doomed:
        remove = partial(delete, kubectl, doomed, params["timeout"], wait_for_pods=params["wait_for_pods"])
        texts = ("\n".join(map(show, doomed.values())), "") if module._diff else None
        plan.change(", ".join(doomed), "present", "absent", remove, texts)

    def report(after: Objects) -> None:
        for name, item in after.items():
            old = before.get(name)
            if old is None or essence(item) != essence(old):
                outcome = "updated" if old else "created"
                plan.results[outcome].append(name)
                texts = (show(old) if old else "", show(item)) if module._diff else None
                plan.report(name, "as it was" if old else "absent", outcome, texts)

    if params["state"] == "absent":
        return
    if module.check_mode:
        report(predict(kubectl, wanted, before))
    # Also what looks the same: only by applying a field does siteform come to own it, and can remove it later.
    plan.then(lambda: report(apply(kubectl, wanted, params["timeout"])))


if __name__ == "__main__":
    run(ARGUMENTS, make_plan, UnloggedModule)

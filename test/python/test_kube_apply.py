import kube_apply
import pytest
from ansible.module_utils.siteform_kubectl import KubectlError
from support import planned


def config_map(name, value="1", **more):
    return {"kind": "ConfigMap", "metadata": {"name": name, "namespace": "n"}, "data": {"key": value}, **more}


def listed(*items):
    return {"kind": "List", "items": list(items)}


def test_only_what_the_server_changed_is_reported():
    after = listed(config_map("same", status="moved"), config_map("edited", "2"), config_map("new"))
    answers = {"kubectl get": listed(config_map("same"), config_map("edited")), "kubectl apply": after}
    _, plan = planned(kube_apply, answers, objects=after["items"])
    plan.carry_out()
    assert plan.results == {"created": ["ConfigMap/n/new"], "updated": ["ConfigMap/n/edited"], "deleted": []}


def test_strays_go_before_anything_is_applied():
    kept = config_map("kept")
    answers = {"kubectl": listed(kept), "kubectl get configmaps": listed(kept, config_map("stray"))}
    module, plan = planned(kube_apply, answers, objects=[kept], prune={"kinds": ["configmaps"], "selector": "a=b"})
    plan.carry_out()
    assert plan.results["deleted"] == ["ConfigMap/n/stray"]
    assert [line.split()[1] for line in module.ran] == ["get", "get", "delete", "apply"]


def test_check_mode_predicts_a_secret_and_does_not_show_it():
    secrets = [{"name": "s", "namespace": "n", "data": {"key": "word"}}]
    module, plan = planned(kube_apply, {"kubectl get": ""}, secrets=secrets, check_mode=True)
    plan.carry_out(check_mode=True)
    assert [change.diff()[1] for change in plan.done] == ["Secret/n/s: created\n(values hidden)\n"]
    assert module.no_log_values == {"d29yZA=="}


def test_a_failed_read_is_not_taken_for_absence():
    task = {"objects": [config_map("a")], "state": "absent"}
    assert planned(kube_apply, {"kubectl get": (1, 'no matches for kind "ConfigMap"')}, **task)[1].changes == []
    with pytest.raises(KubectlError, match="refused"):
        planned(kube_apply, {"kubectl get": (1, "connection refused")}, **task)

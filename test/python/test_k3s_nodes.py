import json

import k3s_service
import pytest
from ansible.module_utils.siteform_k3s_cluster import OWNED
from k3s_settle import parse_taint, patch_for


def node(labels=(), taints=(), *, own_labels=(), own_taints=()):
    record = json.dumps({"labels": list(own_labels), "taints": list(own_taints)})
    metadata = {"labels": dict(labels), "annotations": {OWNED: record}, "resourceVersion": "7"}
    return {"metadata": metadata, "spec": {"taints": [parse_taint(taint) | {"timeAdded": "noon"} for taint in taints]}}


def test_a_node_that_has_the_sites_labels_and_taints_needs_no_patch():
    settled = node(
        {"a": "1", "other": "2"}, ["x:NoExecute", "t=v:NoSchedule"], own_labels="a", own_taints=["x:NoExecute"]
    )
    assert patch_for(settled, {"a": "1"}, ["x:NoExecute"]) is None


def test_what_left_the_site_goes_and_what_others_set_stays():
    before = node(
        {"a": "1", "other": "2"}, ["x:NoExecute", "t=v:NoSchedule"], own_labels="a", own_taints=["x:NoExecute"]
    )
    patch = patch_for(before, {"b": "3"}, [])
    assert patch["metadata"]["labels"] == {"a": None, "b": "3"}
    assert patch["metadata"]["resourceVersion"] == "7"
    assert [taint["key"] for taint in patch["spec"]["taints"]] == ["t"]


@pytest.mark.parametrize(
    ("config", "fresh", "expected"),
    [
        ('server: "https://b"', False, {"server": "https://b"}),
        ('server: "https://gone"', False, {"server": "https://a"}),
        ('server: "https://b"', True, {"server": "https://a"}),
        ("cluster-init: true", False, {"cluster-init": True}),
        ("cluster-init: true", True, {"server": "https://a"}),
    ],
)
def test_a_member_keeps_its_way_in(tmp_path, monkeypatch, config, fresh, expected):
    monkeypatch.setattr(k3s_service, "CONFIG", tmp_path / "config.yaml")
    k3s_service.CONFIG.write_text(f"{config}\n")
    assert k3s_service.way_in({"join": ["https://a", "https://b"], "fresh": fresh, "founds": False}) == expected

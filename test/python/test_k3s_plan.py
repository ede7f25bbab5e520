import pytest
from k3s_plan import k3s_plan, k3s_secret_problems

VERSION = "v1.36.3+k3s1"
ROLES = {"a": "server", "b": "server", "c": "witness", "d": "agent"}
RANGES = {"cluster-cidr": "10.42.0.0/16"}
REVISIONS = {"server": {"name": "token", "revision": 1}, "agent": {"name": "", "revision": 1}}
RAISED = REVISIONS | {"server": {"name": "token", "revision": 2}}

DOWN = {"active": False, "serving": False, "rotated": False}
BLANK = DOWN | {"member": False, "authority": None, "started": None, "version": None}
OLD_TOKEN = {"differs": {"server": True, "agent": False}, "rotated": False}
ALL_OLD = dict.fromkeys("abc", OLD_TOKEN)
NO_CLUSTER = dict.fromkeys("abc", BLANK)


def started(host, **more):
    return {"started": {"name": host, "role": ROLES[host], "version": VERSION, "ranges": RANGES, **more}}


def plans(differences, limit="abcd", **wanted):
    """Each host's plan, for a healthy cluster with these differences. None is a machine that cannot be reached."""

    def found(host):
        if differences.get(host, {}) is None:
            return {}
        survey = {"address": host, "interface": "eth0", "machine": "x86_64", "version": VERSION, "authority": "ours"}
        survey |= {
            "member": True,
            "active": True,
            "serving": ROLES[host] == "server",
            "rotated": True,
            "encrypts": False,
        }
        survey |= {"revisions": REVISIONS, "differs": {"server": False, "agent": False}, **started(host)}
        return {"survey": survey | differences.get(host, {})}

    nodes = [{"host": host, "name": host, "role": role} for host, role in ROLES.items()]
    others = [{"item": {"host": host}, **found(host)} for host in "abc" if host not in limit]
    site = {"version": VERSION, "revisions": REVISIONS, "config": RANGES, **wanted}
    return {host: k3s_plan(nodes, host, list(limit), list(map(found, limit)), others, site) for host in limit}


def problems(differences, **options):
    return next(iter(plans(differences, **options).values()))["problems"]


def accepted(differences, **options):
    assert problems(differences, **options) == []
    return plans(differences, **options)


REFUSED = {
    "b cannot be reached and may hold the cluster": (NO_CLUSTER | {"b": None}, {"limit": "a"}),
    "There is no cluster to join yet": (NO_CLUSTER, {"limit": "b"}),
    "Only c still holds the cluster": ({"a": BLANK, "b": BLANK}, {}),
    "No server answers. Include": ({"a": DOWN, "b": DOWN}, {"limit": "d"}),
    "hold different clusters": ({"a": {"authority": "another"}}, {}),
    "d does not have the address": ({"d": {"address": None}}, {}),
    "d is a riscv64 machine": ({"d": {"machine": "riscv64"}}, {}),
    "b joined as the agent b": ({"b": BLANK | started("b", role="agent")}, {}),
    "b joined as the server old": ({"b": started("b", name="old")}, {}),
    "founded with cluster-cidr 10.42.0.0/16": ({}, {"config": {"cluster-cidr": "10.52.0.0/16"}}),
    "a, b, c has secrets-encryption off": ({}, {"config": {"secrets-encryption": True}}),
    "b has secrets-encryption on": ({"b": {"encrypts": True}}, {}),
    "d runs v1.34.1+k3s1, and v1.36.3+k3s1 would skip a minor": ({"d": started("d", version="v1.34.1+k3s1")}, {}),
    "k3s cannot go back a minor": ({"a": started("a", version="v1.37.0+k3s1")}, {}),
    "Servers go to v1.37.0+k3s1 before agents do": ({}, {"version": "v1.37.0+k3s1", "limit": "d"}),
    "TF_VAR_token is not the server token": (ALL_OLD, {}),
    "Join c with the old token": (ALL_OLD, {"revisions": RAISED, "limit": "ab"}),
    "Join a with the old token": (ALL_OLD | {"a": BLANK}, {"revisions": RAISED}),
    "the token cannot be rotated": (ALL_OLD | dict.fromkeys("ab", OLD_TOKEN | DOWN), {"revisions": RAISED}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refuses(message):
    differences, options = REFUSED[message]
    [problem] = problems(differences, **options)
    assert message in problem


def test_a_rebuilt_first_server_joins_even_a_survivor_that_is_down_which_starts_first():
    a, b, *_ = accepted({"a": BLANK, "b": DOWN}).values()
    assert (a["founds"], a["starts_first"], a["join"]) == (False, False, ["https://b:6443"])
    assert (b["founds"], b["starts_first"]) == (False, True)


def test_a_run_limited_to_a_rebuilt_server_joins_the_ones_that_it_leaves_out():
    a = accepted({"a": BLANK, "c": None}, limit="a")["a"]
    assert (a["founds"], a["control"]) == (False, "b")


def test_a_new_voter_joins_before_any_member_restarts():
    found = accepted({"c": BLANK}, version="v1.37.0+k3s1")
    assert found["c"]["turn"][0] < found["a"]["turn"][0] < found["d"]["turn"][0]


def test_an_agent_that_outlived_its_cluster_joins_the_new_one_afresh():
    assert not accepted({})["d"]["fresh"]
    found = accepted(NO_CLUSTER)
    assert found["a"]["founds"] and found["d"]["fresh"]


def test_encryption_is_free_to_choose_for_a_new_cluster_and_once_every_voter_has_it():
    config = {"secrets-encryption": True}
    assert problems(NO_CLUSTER, config=config) == []
    encrypting = {host: {"encrypts": True} for host in "abc"}
    assert problems(encrypting, config=config) == []
    assert plans(encrypting)["d"]["problems"] == []


@pytest.mark.parametrize(
    ("version", "refused"),
    [("v1.33.6+k3s1", "abc"), ("v1.33.7+k3s1", "abc"), ("v1.33.7+k3s3", ""), ("v1.33.10+k3s1", "")],
)
def test_voters_reach_etcd_3_6_only_from_3_5_26(version, refused):
    running = {host: started(host, version=version) for host in ROLES}
    assert "".join(problem[0] for problem in problems(running, version="v1.34.3+k3s1")) == refused
    assert problems(running, version="v1.33.11+k3s1") == []


def test_an_upgrade_that_never_started_can_be_taken_back():
    assert problems({"a": DOWN | {"version": "v1.37.0+k3s1"}}) == []


def test_an_interrupted_rotation_is_finished_and_not_repeated():
    assert accepted(ALL_OLD, revisions=RAISED)["a"]["rotate"]
    a = accepted({"a": OLD_TOKEN, "c": OLD_TOKEN}, revisions=RAISED)["a"]
    assert (a["rotate"], a["control"]) == (False, "b")


def test_an_arm_machine_gets_the_arm_binary():
    d = accepted({"d": {"machine": "aarch64"}})["d"]
    assert (d["file"], d["checksums"]) == ("k3s-arm64", "sha256sum-arm64.txt")


def test_tokens_that_cannot_found_a_cluster_are_refused_and_not_shown(monkeypatch):
    values = {"a": "K10abc::server:x", "b": "abcdef.0123456789abcdef", "c": "two words", "d": "fine\n"}
    for name, value in values.items():
        monkeypatch.setenv(f"TF_VAR_{name}", value)
    found = k3s_secret_problems(list(values), [])
    assert [problem.partition(" must be a plain password")[0] for problem in found] == [f"TF_VAR_{n}" for n in "abc"]
    assert not any(value in " ".join(found) for value in values.values())

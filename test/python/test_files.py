import node_files
import pytest
from ansible.module_utils.siteform_files import PRIVATE, plan_file
from ansible.module_utils.siteform_plan import Plan
from support import planned, summary


def written(path, *args, **options):
    plan = Plan()
    plan_file(plan, path, *args, **options)
    plan.carry_out()
    return plan.done


def test_a_file_is_written_once_and_removed_once(tmp_path):
    path = tmp_path / "new/file"
    assert [len(written(path, text)) for text in ("one", "one", "two")] == [1, 0, 1]
    assert (path.read_text(), list(path.parent.iterdir())) == ("two", [path])
    assert [len(written(path.parent, None)) for _ in range(2)] == [1, 0]
    assert not path.parent.exists()


def test_a_mode_is_kept_unless_one_is_given(tmp_path):
    path = tmp_path / "file"
    path.touch(0o600)
    written(path, "text")
    assert path.stat().st_mode & 0o777 == 0o600
    assert written(path, "text", 0o755)
    assert path.stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize(("options", "shown"), [({}, True), ({"mode": PRIVATE}, False), ({"show": False}, False)])
def test_private_text_is_not_shown(tmp_path, options, shown):
    (tmp_path / "file").write_text("old word")
    [change] = written(tmp_path / "file", "new word", **options)
    assert ("word" in f"{change} {change.diff()}") == shown


def test_a_tree_holds_exactly_the_given_files(tmp_path):
    for name in ("kept", "stray"):
        (tmp_path / name).write_text(name)
    _, plan = planned(node_files, trees={str(tmp_path): {"kept": "kept", "stray/inside": "new"}})
    plan.carry_out()
    found = {str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert found == {"kept": "kept", "stray/inside": "new"}


def test_a_rewritten_timer_is_reloaded_and_then_restarted(tmp_path):
    task = {"files": [{"path": f"{tmp_path}/systemd/system/a.timer", "content": "[Timer]"}], "enable": ["a.timer"]}
    module, plan = planned(node_files, {"systemctl": ""}, **task)
    plan.carry_out()
    assert module.ran[-2:] == ["systemctl daemon-reload", "systemctl restart a.timer"]
    assert summary(planned(node_files, {"systemctl": ""}, **task)[1].changes) == []

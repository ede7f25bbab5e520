import json
from functools import partial

import pytest
from ansible.module_utils.siteform_plan import Failure, run
from ansible.module_utils.testing import patch_module_args


@pytest.fixture
def result_of(capsys):
    def result(make_plan, **arguments):
        with patch_module_args(arguments), pytest.raises(SystemExit):
            run({}, lambda _, plan: make_plan(plan))
        return json.loads(capsys.readouterr().out)

    return result


def two_changes(log, plan, between=None):
    plan.change("a", "old", "new", partial(log.append, "a"))
    plan.then(between or partial(log.append, "wait"))
    plan.change("b", "absent", "written", partial(log.append, "b"), ("", "text"))


def test_check_mode_predicts_the_run_and_does_nothing(result_of):
    log = []
    predicted = result_of(partial(two_changes, log), _ansible_check_mode=True)
    assert log == []
    assert result_of(partial(two_changes, log)) == predicted
    assert log == ["a", "wait", "b"]
    assert predicted["diff"] == {"before": "a: old\nb: absent\n", "after": "a: new\nb: written\ntext\n"}


def test_a_wait_is_no_change(result_of):
    assert result_of(lambda plan: plan.then(list))["changed"] is False


def test_a_change_that_shows_only_afterwards_counts(result_of):
    result = result_of(lambda plan: plan.then(partial(plan.report, "driver", "1", "2")))
    assert (result["changed"], result["changes"]) == (True, ["driver: 1 -> 2"])


def test_a_refusal_comes_before_the_first_change(result_of):
    log = []

    def make_plan(plan):
        two_changes(log, plan)
        plan.refusals += ["One.", "Two."]

    result = result_of(make_plan)
    assert (result["failed"], result["changed"], result["msg"], log) == (True, False, "One.\nTwo.", [])


@pytest.mark.parametrize("error", [Failure("No."), OSError("No."), Failure()])
def test_a_failure_says_what_was_changed_before_it(result_of, error):
    def fail():
        raise error

    result = result_of(partial(two_changes, [], between=fail))
    assert (result["failed"], result["msg"], result["changes"]) == (True, str(error), ["a: old -> new"])

"""A module whose commands are answered from a table, and never run."""

import json

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.siteform_plan import Plan


class Module:
    """`answers` maps the start of a command to its output, or to its status and output. Any other command is an error.

    An answer may be a function of the command's words. Output that is not text is printed as JSON.
    """

    _diff = True

    def __init__(self, answers=None, params=None, *, check_mode=False):
        self.answers, self.params, self.check_mode = answers or {}, params or {}, check_mode
        self.no_log_values = set()
        self.ran = []

    def get_bin_path(self, program, required=False):
        return program

    def run_command(self, words, **_):
        line = " ".join(words)
        self.ran.append(line)
        starts = [start for start in self.answers if f"{line} ".startswith(f"{start} ")]
        assert starts, f"unexpected command: {line}"
        answer = self.answers[max(starts, key=len)]
        answer = answer(words) if callable(answer) else answer
        status, output = answer if isinstance(answer, tuple) else (0, answer)
        text = output if isinstance(output, str) else json.dumps(output)
        return (status, text, "") if status == 0 else (status, "", text)


def planned(source, answers=None, *, check_mode=False, **params):
    """The Module and the Plan of a library file, given arguments as a task gives them."""
    checked = ArgumentSpecValidator(source.ARGUMENTS).validate(params)
    assert checked.error_messages == []
    module, plan = Module(answers, checked.validated_parameters, check_mode=check_mode), Plan()
    source.make_plan(module, plan)
    return module, plan


def summary(changes):
    return [str(change) for change in changes]

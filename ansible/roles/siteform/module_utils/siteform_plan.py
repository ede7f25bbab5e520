"""What a module does: read, work out a plan, and carry it out unless in check mode."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ansible.module_utils.basic import AnsibleModule

Json = dict[str, Any]
Action = Callable[[], object]
# A thing's whole text before and after, for `--diff`.
Texts = tuple[str, str]


class Failure(Exception):
    """Ends the module with this message, and with the changes made so far."""


@dataclass
class Change:
    subject: str
    before: str
    after: str
    apply: Action = lambda: None
    texts: Texts | None = None

    def __str__(self) -> str:
        return f"{self.subject}: {self.before} -> {self.after}"

    def diff(self) -> Texts:
        if self.texts is None:
            return f"{self.subject}: {self.before}\n", f"{self.subject}: {self.after}\n"
        before, after = (text.removesuffix("\n") + "\n" if text else "" for text in self.texts)
        return f"{self.subject}: {self.before}\n{before}", f"{self.subject}: {self.after}\n{after}"


@dataclass
class Plan:
    """Check mode and a real run make the same plan, which is why the one predicts the other."""

    changes: list[Change] = field(default_factory=list)
    # Waits and checks go between the changes, and are neither shown nor counted.
    actions: list[Change | Action] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Any one of these stops the module before its first change.
    refusals: list[str] = field(default_factory=list)
    results: Json = field(default_factory=dict)
    done: list[Change] = field(default_factory=list)

    def change(self, subject: str, before: str, after: str, apply: Action, texts: Texts | None = None) -> None:
        self.changes.append(Change(subject, before, after, apply, texts))
        self.actions.append(self.changes[-1])

    def then(self, check: Action) -> None:
        self.actions.append(check)

    def report(self, subject: str, before: str, after: str, texts: Texts | None = None) -> None:
        """Counts a change that shows only once it is made, as where apt or the API server does the comparing."""
        self.done.append(Change(subject, before, after, texts=texts))

    def carry_out(self, *, check_mode: bool = False) -> None:
        if self.refusals:
            raise Failure("\n".join(self.refusals))
        for action in self.actions:
            if not check_mode:
                (action.apply if isinstance(action, Change) else action)()
            if isinstance(action, Change):
                self.done.append(action)


def command(module: AnsibleModule, program: str, *arguments: str) -> str:
    """Runs a program, and gives what it printed."""
    path = module.get_bin_path(program)
    if path is None:
        raise Failure(f"This host has no `{program}`.")
    status, output, errors = module.run_command([path, *arguments], expand_user_and_vars=False)
    if status != 0:
        raise Failure(f"`{program} {' '.join(arguments)}` failed: {errors.strip() or output.strip()}")
    return str(output)


def run(
    arguments: Json,
    make_plan: Callable[[AnsibleModule, Plan], None],
    module_type: type[AnsibleModule] = AnsibleModule,
    **constraints: object,
) -> None:
    """The whole of a module's `main`. `constraints` are AnsibleModule's, such as `mutually_exclusive`."""
    module = module_type(argument_spec=arguments, supports_check_mode=True, **constraints)
    plan = Plan()
    failure = None
    try:
        make_plan(module, plan)
        plan.carry_out(check_mode=module.check_mode)
    except (Failure, OSError) as error:
        failure = str(error)

    for warning in plan.warnings:
        module.warn(warning)
    result = {"changed": bool(plan.done), "changes": [str(change) for change in plan.done], **plan.results}
    if failure is not None:
        module.fail_json(msg=failure, **result)
    diffs = [change.diff() for change in plan.done]
    diff = {"before": "".join(before for before, _ in diffs), "after": "".join(after for _, after in diffs)}
    module.exit_json(diff=diff, **result)

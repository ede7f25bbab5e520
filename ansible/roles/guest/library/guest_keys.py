"""Keeps a user's authorized_keys current."""

from __future__ import annotations

DOCUMENTATION = """
module: guest_keys
short_description: Add SSH keys, and revoke those that an earlier run listed and this one does not
description: A key that someone else put in authorized_keys is left alone.
options:
  user: {description: Whose keys they are., type: str, required: true}
  public_keys: {description: The lines of the public keys., type: list, elements: str, required: true}
"""

import os
import pwd
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_plan import Failure, Json, Plan, run

ARGUMENTS: Json = {
    "user": {"type": "str", "required": True},
    "public_keys": {"type": "list", "elements": "str", "required": True},
}


def identity(line: str) -> str | None:
    """The key itself, without the options and the comment around it."""
    found = re.search(r"(?:^|\s)(AAAA[A-Za-z0-9+/]+=*)", line)
    return found[1] if found and not line.lstrip().startswith("#") else None


def lines_of(path: Path) -> list[str]:
    return path.read_text(errors="surrogateescape").splitlines() if path.exists() else []


def text_of(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def with_keys(authorized: list[str], recorded: list[str], wanted: list[str]) -> list[str]:
    """`recorded` is what the last run was given."""
    revoked = set(map(identity, recorded)) - set(map(identity, wanted)) - {None}
    kept = [line for line in authorized if identity(line) not in revoked]
    return kept + [key for key in wanted if identity(key) not in map(identity, authorized)]


@contextmanager
def acting_as(user: pwd.struct_passwd) -> Iterator[None]:
    """So that the files are the user's, and no link of theirs leads root elsewhere."""
    os.setegid(user.pw_gid)
    os.seteuid(user.pw_uid)
    try:
        yield
    finally:
        os.seteuid(os.getuid())
        os.setegid(os.getgid())


def replace(user: pwd.struct_passwd, path: Path, lines: list[str]) -> None:
    """In one move, because half a file of keys would lock everyone out."""
    with acting_as(user):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        draft = path.with_name(f"{path.name}.new")
        draft.touch(mode=0o600)
        draft.write_text(text_of(lines), errors="surrogateescape")
        draft.replace(path)


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    name = module.params["user"]
    wanted = list({identity(key): key for key in module.params["public_keys"]}.values())
    try:
        user = pwd.getpwnam(name)
    except KeyError as error:
        raise Failure(f"There is no user {name}. cloud-init makes it only on the first boot.") from error
    with acting_as(user):
        authorized = Path(user.pw_dir, ".ssh/authorized_keys").resolve()
        record = Path(user.pw_dir, ".ssh/siteform_keys")
        before, recorded = lines_of(authorized), lines_of(record)

    for path, old, new in ((authorized, before, with_keys(before, recorded, wanted)), (record, recorded, wanted)):
        if new != old:
            texts = (text_of(old), text_of(new))
            plan.change(str(path), "as it was", "written", partial(replace, user, path, new), texts)


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

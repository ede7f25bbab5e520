"""Plans changes to files, and writes each whole or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

from ansible.module_utils.siteform_plan import Plan

PRIVATE = 0o600


def read(path: str | Path) -> str | None:
    try:
        return Path(path).read_bytes().decode(errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return None


def write(path: Path, text: str, mode: int | None = None) -> None:
    """Replaces the file in one move, so that nothing ever reads half of it, even after a power cut."""
    if mode is None:
        mode = path.stat().st_mode & 0o7777 if path.exists() else 0o644
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as draft:
        draft.write(text.encode())
        draft.flush()
        os.fchmod(draft.fileno(), mode)
        os.fsync(draft.fileno())
    os.replace(draft.name, path)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def plan_file(plan: Plan, path: Path, text: str | None, mode: int | None = None, *, show: bool = True) -> None:
    """None removes the file or folder. The text stays out of the diff without `show`, and if the mode is PRIVATE.

    Without a mode the file keeps its own, since a network share may impose one.
    """
    if text is None:
        if os.path.lexists(path):
            plan.change(str(path), "present", "absent", partial(remove, path))
        return
    before = read(path)
    if before == text and mode in (None, path.stat().st_mode & 0o7777):
        return
    texts = (before or "", text) if show and mode != PRIVATE else None
    apply = partial(write, path, text, mode)
    plan.change(str(path), "absent" if before is None else "as it was", "written", apply, texts)

"""Keeps a change to one Proxmox storage from erasing others."""

from __future__ import annotations

import re
from collections.abc import Collection

from ansible.module_utils.siteform_files import read


def unknown_storages(listed: Collection[str]) -> dict[str, str]:
    """The type of each storage that the cluster has and this node does not list, since it lacks the plugin.

    A node writes the cluster's whole file from what it understood, so any change through it would erase these.
    """
    sections = re.findall(r"^(\S+):[ \t]*(\S+)", read("/etc/pve/storage.cfg") or "", re.MULTILINE)
    return {name: kind for kind, name in sections if name not in listed and not kind.startswith("#")}


def erasure(unknown: dict[str, str]) -> str:
    names = ", ".join(f"{name} ({kind})" for name, kind in unknown.items())
    return f"This node lacks the plugin for {names}, which a change to any storage through it would erase."

#!/usr/bin/python
"""Installs one branch of NVIDIA's driver, and the container toolkit."""

from __future__ import annotations

import os
import platform
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.siteform_plan import Failure, Json, Plan, run
from ansible.module_utils.urls import open_url

DOCUMENTATION = r"""
module: nvidia_packages
short_description: Install a branch of NVIDIA's driver and the container toolkit
description:
  - apt knows NVIDIA's repository only while this module runs. So no other upgrade can put new libraries
    over the loaded kernel module, which breaks every CUDA program until the next boot.
author: siteform
options:
  branch: {description: The driver branch., type: int, required: true}
  flavour: {description: The kernel module., type: str, choices: [open, proprietary], required: true}
  mirror: {description: The folder that holds one repository for each distribution., type: str, required: true}
  upgrade: {description: Take the newest packages of the branch., type: bool, default: false}
"""

EXAMPLES = r"""
- name: Install the driver for a Pascal card
  nvidia_packages:
    branch: 580
    flavour: proprietary
    mirror: https://developer.download.nvidia.com/compute/cuda/repos
"""

RETURN = r"""
toolkit_added: {description: Whether the container toolkit is new here., returned: success, type: bool}
"""

ARGUMENTS: Json = {
    "branch": {"type": "int", "required": True},
    "flavour": {"type": "str", "choices": ["open", "proprietary"], "required": True},
    "mirror": {"type": "str", "required": True},
    "upgrade": {"type": "bool", "default": False},
}

TOOLKIT = "nvidia-container-toolkit"
OLD_KEY = "3bf863cc.pub"

# The old key certifies itself with SHA-1, which Debian 13's apt has refused since February 2026.
# This accepts SHA-1 only where an attack needs a second preimage, and only for this module's own calls of apt.
OLD_KEY_POLICY = '[hash_algorithms]\nsha1.second_preimage_resistance = "always"\n'


@dataclass(frozen=True)
class Packages:
    repository: str
    key: str
    driver: list[str]
    kernel: list[str]


def choose(module: AnsibleModule) -> Packages:
    release = platform.freedesktop_os_release()
    system = release["ID"] + release.get("VERSION_ID", "").replace(".", "")
    is_open = module.params["flavour"] == "open"
    if system in ("ubuntu2204", "ubuntu2404"):
        driver = ["nvidia-open" if is_open else "cuda-drivers"]
        return Packages(system, OLD_KEY, driver, ["linux-image-generic", "linux-headers-generic"])
    if system not in ("debian12", "debian13"):
        raise Failure(f"The nvidia role knows Debian 12 and 13 and Ubuntu 22.04 and 24.04, not {system}.")
    # Headers for an older running kernel may have left the archive, so DKMS builds for the newest.
    kernel = "cloud-amd64" if platform.release().endswith("-cloud-amd64") else "amd64"
    # NVIDIA's repository for Debian 13 begins with branch 590.
    native = system == "debian13" and module.params["branch"] >= 590
    return Packages(
        "debian13" if native else "debian12",
        "8793F200.pub" if native else OLD_KEY,
        ["nvidia-driver-cuda", "nvidia-kernel-open-dkms" if is_open else "nvidia-kernel-dkms"],
        [f"linux-image-{kernel}", f"linux-headers-{kernel}"],
    )


def installed(module: AnsibleModule, names: list[str]) -> dict[str, str]:
    """Versions by name. A package whose DKMS build failed is half configured, and does not count."""
    _, out, _ = module.run_command(
        ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Version}\n", *names],
        expand_user_and_vars=False,
    )
    return {row[1]: row[2] for row in map(str.split, out.splitlines()) if row[0] == "installed"}


def source_list(url: str, key: str, folder: Path) -> Path:
    """The machine's sources.list with NVIDIA's repository added, unless its owner has added that already."""
    own = Path("/etc/apt/sources.list")
    text = own.read_text() if own.exists() else ""
    parts = [path for path in Path("/etc/apt/sources.list.d").glob("*") if path.suffix in (".list", ".sources")]
    lines = "\n".join([text, *(path.read_text() for path in parts)]).splitlines()
    if not any(url in line.partition("#")[0] for line in lines):
        # apt reads the key as an unprivileged user.
        keyring = Path("/etc/apt/keyrings/siteform-nvidia.asc")
        keyring.write_bytes(open_url(f"{url}/{key}", timeout=60).read())
        keyring.chmod(0o644)
        text += f"\ndeb [signed-by={keyring}] {url}/ /\n"
    (folder / "sources.list").write_text(text)
    return folder / "sources.list"


def install(module: AnsibleModule, chosen: Packages, pin: str) -> None:
    url = f"{module.params['mirror'].rstrip('/')}/{chosen.repository}/x86_64"
    try:
        sources = source_list(url, chosen.key, Path(module.tmpdir))
    except OSError as error:
        raise Failure(f"Cannot fetch the key of {url}: {error}") from error
    environment = {"DEBIAN_FRONTEND": "noninteractive"}
    policy = Path(f"/run/siteform-nvidia-{os.getpid()}.toml")
    if chosen.key == OLD_KEY:
        policy.write_text(OLD_KEY_POLICY)
        policy.chmod(0o644)
        module.add_cleanup_file(str(policy))
        environment["APT_SEQUOIA_CRYPTO_POLICY"] = str(policy)

    def apt(*args: str) -> None:
        options = [f"-oDir::Etc::SourceList={sources}", "-oDPkg::Lock::Timeout=600", "--yes", "--quiet"]
        status, out, err = module.run_command(["apt-get", *options, *args], environ_update=environment)
        if status != 0:
            raise Failure(f"apt-get {' '.join(args)} failed: {err.strip()}\n{out[-4000:]}")

    apt("update")
    # apt reads its preferences when it starts, so the package that pins the branch needs a run of its own.
    apt("install", pin)
    apt("install", "--allow-downgrades", "--no-install-recommends", *chosen.kernel, *chosen.driver, TOOLKIT)


def make_plan(module: AnsibleModule, plan: Plan) -> None:
    chosen, branch = choose(module), module.params["branch"]
    pin = f"nvidia-driver-pinning-{branch}"
    names = [pin, *chosen.driver, TOOLKIT]
    before = installed(module, names)
    fits = len(before) == len(names) and all(before[name].startswith(f"{branch}.") for name in chosen.driver)
    plan.results["toolkit_added"] = TOOLKIT not in before and not module.check_mode

    def upgrade() -> None:
        install(module, chosen, pin)
        for name, version in installed(module, names).items():
            if version != before[name]:
                plan.report(name, before[name], version)

    if not fits:
        current = before.get(chosen.driver[0], "absent")
        plan.change("The driver and the toolkit", current, f"branch {branch}", partial(install, module, chosen, pin))
    elif module.params["upgrade"]:
        plan.then(upgrade)


if __name__ == "__main__":
    run(ARGUMENTS, make_plan)

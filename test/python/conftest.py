"""Makes the roles' Python importable by the names that it has under Ansible."""

import sys
from pathlib import Path

import ansible.module_utils

ROLES = Path(__file__).parents[2] / "ansible/roles"

sys.dont_write_bytecode = True
ansible.module_utils.__path__ += [str(folder) for folder in ROLES.glob("*/module_utils")]
sys.path += [str(folder) for kind in ("library", "filter_plugins") for folder in ROLES.glob(f"*/{kind}")]

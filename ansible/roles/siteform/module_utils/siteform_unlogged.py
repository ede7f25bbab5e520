"""For modules that take secrets inside other arguments."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule


class UnloggedModule(AnsibleModule):
    def log(self, msg: str, log_args: object = None) -> None:
        """Ansible logs arguments to the host's journal, and fails to mask a nested secret with a newline or a quote."""

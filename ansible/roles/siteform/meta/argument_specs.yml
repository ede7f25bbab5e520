---
# There is no entry `main`: Ansible would run a task to validate it in every role that depends on this one.
argument_specs:
  library:
    short_description: The modules kube_apply and node_files, and what the other roles' modules import
    options: {}

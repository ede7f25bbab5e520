---
_k3s_token: "{{ lookup('ansible.builtin.env', 'TF_VAR_' ~ k3s_token_secret) | trim }}"
_k3s_agent_token: "{{ lookup('ansible.builtin.env', 'TF_VAR_' ~ k3s_agent_token_secret) | trim if k3s_agent_token_secret else '' }}"
_k3s_revisions:
  server: { name: '{{ k3s_token_secret }}', revision: '{{ k3s_token_revision }}' }
  agent: { name: '{{ k3s_agent_token_secret }}', revision: '{{ k3s_agent_token_revision }}' }
_k3s_voters: "{{ k3s_members | rejectattr('role', 'eq', 'agent') | list }}"
_k3s_download: /usr/local/bin/.k3s-download
# In check mode a cluster that is not up stays so, and cannot be asked anything.
_k3s_can_ask: '{{ _k3s_plan.serving or not ansible_check_mode }}'
_k3s_answering: "{{ _k3s_probes.results | selectattr('rc', 'defined') | selectattr('rc', 'eq', 0) | map(attribute='item') | list }}"
_k3s_server: /var/lib/rancher/k3s/server
# `siteform restore` sets these two for its own deploy.
_k3s_restoring: "{{ lookup('ansible.builtin.env', 'SITEFORM_RESTORE_CLUSTER') == k3s_cluster }}"
_k3s_restore_file: "{{ lookup('ansible.builtin.env', 'SITEFORM_RESTORE_FILE') }}"
_k3s_restore_copy: /var/lib/siteform/k3s-snapshot

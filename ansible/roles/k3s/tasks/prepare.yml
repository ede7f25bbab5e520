---
- name: Download k3s and verify its checksum
  ansible.builtin.get_url:
    url: '{{ _k3s_release }}/{{ _k3s_plan.file }}'
    checksum: sha256:{{ _k3s_release }}/{{ _k3s_plan.checksums }}
    dest: '{{ _k3s_download }}'
    mode: '0755'
    timeout: 60
  vars:
    _k3s_release: '{{ k3s_mirror }}/{{ k3s_version | urlencode }}'
  when: _k3s_found.survey.version != k3s_version

- name: Rotate the server token
  k3s_rotate:
    token: '{{ _k3s_token }}'
  delegate_to: '{{ _k3s_plan.control }}'
  when: _k3s_plan.rotate and _k3s_plan.leads

# On all nodes at once: after a rotation, a node that rebooted before its turn could not start with the old token.
- name: Store the tokens
  node_files:
    files:
      - path: /etc/rancher/k3s/token
        secret: "{{ (_k3s_agent_token or _k3s_token) if k3s_role == 'agent' else _k3s_token }}"
      - path: /etc/rancher/k3s/agent-token
        secret: "{{ '' if k3s_role == 'agent' else _k3s_agent_token }}"
      - path: /etc/rancher/k3s/revisions.json
        content: '{{ _k3s_revisions | to_json }}'

- name: Give the founder the snapshot
  ansible.builtin.copy:
    src: '{{ _k3s_restore_file }}'
    dest: '{{ _k3s_restore_copy | dirname }}/'
    mode: '0600'
  when: _k3s_restoring and _k3s_plan.founds

# Voters that are down start together, since none of them comes up without a quorum.
- name: Found the cluster, or bring back the voters that are down
  ansible.builtin.import_tasks: start.yml
  when: _k3s_plan.starts_first

- name: Remove the nodes that the site no longer has
  k3s_remove:
    keep: "{{ k3s_members | map(attribute='name') | list }}"
    timeout: '{{ k3s_drain_timeout }}'
  delegate_to: '{{ _k3s_plan.control }}'
  when: _k3s_plan.leads and _k3s_can_ask

---
- name: Check the secrets
  ansible.builtin.fail:
    msg: "{{ _k3s_problems | join(' ') }}"
  vars:
    _k3s_problems: '{{ [k3s_token_secret, k3s_agent_token_secret] | k3s_secret_problems(k3s_secret_config.values() | list) }}'
  when: _k3s_problems | length > 0

- name: Make way for a snapshot
  ansible.builtin.import_tasks: set-aside.yml
  when: _k3s_restoring and k3s_role != 'agent'

- name: Survey the machine
  k3s_survey:
    role: '{{ k3s_role }}'
    address: '{{ k3s_node_ip }}'
    token: '{{ _k3s_token }}'
    agent_token: '{{ _k3s_agent_token }}'
  register: _k3s_found

- name: Survey the voters that this run leaves out
  k3s_survey:
    role: '{{ item.role }}'
    address: "{{ hostvars[item.host].k3s_node_ip | default('') }}"
    token: '{{ _k3s_token }}'
    agent_token: '{{ _k3s_agent_token }}'
  delegate_to: '{{ item.host }}'
  loop: "{{ _k3s_voters | rejectattr('host', 'in', ansible_play_hosts) | list }}"
  loop_control:
    label: '{{ item.host }}'
  ignore_unreachable: true
  register: _k3s_others

- name: Plan the run
  ansible.builtin.set_fact:
    _k3s_plan: '{{ k3s_members | k3s_plan(inventory_hostname, _k3s_surveyed, _k3s_results, _k3s_others.results | default([]), _k3s_wanted) }}'
  vars:
    _k3s_surveyed: "{{ k3s_members | map(attribute='host') | select('in', ansible_play_hosts) | list }}"
    _k3s_results: "{{ _k3s_surveyed | map('extract', hostvars, '_k3s_found') | list }}"
    _k3s_wanted: { version: '{{ k3s_version }}', revisions: '{{ _k3s_revisions }}', config: '{{ k3s_config }}' }

- name: Stop where the plan would harm the cluster
  ansible.builtin.fail:
    msg: "{{ _k3s_plan.problems | join(' ') }} Nothing was changed."
  when: _k3s_plan.problems | length > 0

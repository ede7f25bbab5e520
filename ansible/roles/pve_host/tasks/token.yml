---
- name: Choose a node
  ansible.builtin.import_tasks: reach.yml

- name: Match the user, its roles and its token to the site
  pve_token:
    owner: "{{ _pve_host_token_user | default(pve_host_owner) }}"
    grants: "{{ pve_host_token_grants }}"
    renew: "{{ pve_host_token_renew }}"
  register: _pve_host_token
  when: inventory_hostname == _pve_host_speaker

- name: Show the new token, which Proxmox will not show again
  ansible.builtin.debug:
    msg: "{{ _pve_host_token_title | default(pve_host_token_variable ~ '=') }}{{ _pve_host_token.token }}"
  when: _pve_host_token.token is defined

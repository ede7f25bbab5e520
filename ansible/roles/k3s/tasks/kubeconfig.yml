---
- name: Find a server
  ansible.builtin.import_tasks: find.yml

- name: Read the administrator's kubeconfig
  ansible.builtin.slurp:
    src: /etc/rancher/k3s/k3s.yaml
  delegate_to: '{{ _k3s_answering | first | default(inventory_hostname) }}'
  register: _k3s_kubeconfig
  no_log: true

- name: Save it under the cluster's name
  ansible.builtin.copy:
    dest: "{{ k3s_kubeconfig_file | default(lookup('ansible.builtin.env', 'PWD') ~ '/' ~ k3s_cluster ~ '.kubeconfig') }}"
    content: "{{ lookup('ansible.builtin.template', 'kubeconfig.j2') }}"
    mode: '0600'
  delegate_to: localhost
  become: false
  no_log: true
  register: _k3s_saved
  changed_when: _k3s_saved.changed and not _k3s_is_scratch | default(false)

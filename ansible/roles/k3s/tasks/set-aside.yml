---
# With no voter left that holds etcd data, the run founds the cluster from the snapshot, and the others join.
# k3s would refuse to start with certificates and passwords that are newer than the snapshot's.
- name: Look for what k3s has made here
  ansible.builtin.stat:
    path: '{{ _k3s_server }}/{{ item }}'
  loop: [db/etcd, tls, cred]
  register: _k3s_made

- name: Stop k3s, and set its data aside
  vars:
    _k3s_folders: "{{ _k3s_made.results | selectattr('stat.exists') | map(attribute='stat.path') | list }}"
  when: _k3s_folders | length > 0
  block:
    # It must not come back with a reboot either, to found an empty cluster.
    - name: Stop k3s
      ansible.builtin.systemd_service:
        name: k3s
        state: stopped
        enabled: false

    - name: Set its data aside
      ansible.builtin.command:
        argv: [mv, --backup=numbered, --no-target-directory, '{{ item }}', '{{ item }}-before-restore']
        removes: '{{ item }}'
      loop: '{{ _k3s_folders }}'

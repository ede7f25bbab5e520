---
- name: Take a snapshot
  when: k3s_snapshot_name != '' and inventory_hostname == _k3s_candidates | first
  vars:
    _k3s_candidates: "{{ k3s_members | selectattr('role', 'eq', 'server') | map(attribute='host') | select('in', ansible_play_hosts_all) | list }}"
  block:
    - name: Find a server
      ansible.builtin.import_tasks: find.yml

    - name: Have k3s take a snapshot
      ansible.builtin.command:
        # Packed, it could not be checked before a restore.
        argv: [k3s, etcd-snapshot, save, '--name={{ k3s_snapshot_name }}', --etcd-snapshot-compress=false]
      delegate_to: '{{ _k3s_answering | first | default(inventory_hostname) }}'
      ignore_unreachable: false
      changed_when: true

- name: List the snapshots on each voter
  ansible.builtin.find:
    paths: "{{ k3s_config['etcd-snapshot-dir'] | default(_k3s_server ~ '/db/snapshots') }}"
  register: _k3s_snapshots

- name: Hand over the list, and the snapshot that is asked for
  when: k3s_snapshot_folder != '' and _k3s_snapshots.files is defined
  block:
    - name: Write the list
      ansible.builtin.copy:
        dest: '{{ k3s_snapshot_folder }}/{{ inventory_hostname }}.json'
        content: '{{ _k3s_snapshots.files | to_json }}'
        mode: '0600'
      delegate_to: localhost
      become: false

    - name: Fetch the snapshot
      ansible.builtin.fetch:
        src: '{{ item }}'
        dest: '{{ k3s_snapshot_folder }}/snapshot'
        flat: true
      loop: "{{ _k3s_snapshots.files | map(attribute='path') | select('eq', k3s_snapshot_fetch) | list }}"

---
# talosctl would drain through the URL that the nodes use, which may be private. kubectl goes by the operator's.
- name: Fetch a kubeconfig
  ansible.builtin.import_tasks: kubeconfig.yml

# Apart from the drain, so that nothing waits to uncordon where kubectl is missing or the URL is out of reach.
- name: Cordon {{ _talos_upgrade_node.name }}
  ansible.builtin.command:
    argv: "{{ _talos_upgrade_kubectl + ['cordon', _talos_upgrade_node.drain] }}"
  changed_when: true

- name: Upgrade the node without its pods
  block:
    - name: Drain {{ _talos_upgrade_node.name }}
      ansible.builtin.command:
        argv: "{{ _talos_upgrade_kubectl + ['drain', _talos_upgrade_node.drain] + _talos_upgrade_drain_flags }}"
      vars:
        _talos_upgrade_drain_flags: [--ignore-daemonsets, --delete-emptydir-data, --force, --timeout=5m]
      changed_when: true

    - name: Upgrade {{ _talos_upgrade_node.name }}
      ansible.builtin.command:
        argv: "{{ _talos_upgrade_command + ['--drain=false'] }}"
      changed_when: true
  always:
    # The API server may have rebooted with the node.
    - name: Uncordon {{ _talos_upgrade_node.name }}
      ansible.builtin.command:
        argv: "{{ _talos_upgrade_kubectl + ['uncordon', _talos_upgrade_node.drain] }}"
      register: _talos_upgrade_uncordon
      until: _talos_upgrade_uncordon.rc == 0
      retries: '{{ talos_upgrade_answer_seconds // 5 }}'
      delay: 5
      changed_when: true

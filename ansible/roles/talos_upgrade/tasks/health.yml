---
- name: Wait until the cluster is healthy
  ansible.builtin.command:
    argv: "{{ _talos_upgrade_health + [_talos_upgrade_workers, '--wait-timeout=' ~ talos_upgrade_health_seconds ~ 's'] }}"
  changed_when: false
  when: not talos_upgrade_autoscaled

- name: Wait until the cluster is healthy, with its autoscaled nodes
  ansible.builtin.import_tasks: autoscaled.yml
  when: talos_upgrade_autoscaled

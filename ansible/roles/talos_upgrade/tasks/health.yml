---
# Without the lists, the check calls each node at its lowest address, which may be a public one behind a firewall.
- name: Wait until the cluster is healthy
  ansible.builtin.command:
    argv:
      - talosctl
      - health
      - --talosconfig={{ _talos_upgrade_talosconfig.path }}
      - --nodes={{ _talos_upgrade_outdated.control_plane }}
      - --control-plane-nodes={{ _talos_upgrade_outdated.members.controlplane | join(',') }}
      - --worker-nodes={{ _talos_upgrade_outdated.members.worker | join(',') }}
      - --wait-timeout={{ talos_upgrade_health_seconds }}s
  changed_when: false

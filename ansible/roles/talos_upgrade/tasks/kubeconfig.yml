---
- name: Have a control plane issue a kubeconfig
  ansible.builtin.command:
    argv:
      - talosctl
      - kubeconfig
      - '{{ _talos_upgrade_kubeconfig }}'
      - --talosconfig={{ _talos_upgrade_talosconfig.path }}
      - --nodes={{ _talos_upgrade_outdated.control_plane }}
      - --merge=false
      - --force
  changed_when: false

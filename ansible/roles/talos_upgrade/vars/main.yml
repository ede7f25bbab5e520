---
_talos_upgrade_needed: '{{ _talos_upgrade_outdated.nodes | length > 0 or _talos_upgrade_outdated.kubernetes }}'
_talos_upgrade_command:
  - talosctl
  - upgrade
  - --talosconfig={{ _talos_upgrade_talosconfig.path }}
  - --nodes={{ _talos_upgrade_node.address }}
  - --image={{ _talos_upgrade_node.installer }}
  - --wait
_talos_upgrade_kubeconfig: '{{ _talos_upgrade_talosconfig.path }}.kubeconfig'
_talos_upgrade_kubectl:
  - kubectl
  - --kubeconfig={{ _talos_upgrade_kubeconfig }}
  - --server={{ lookup('ansible.builtin.env', 'SITEFORM_KUBERNETES_URL') }}
# Without the lists, the check calls each node at its lowest address, which may be a public one behind a firewall.
_talos_upgrade_health:
  - talosctl
  - health
  - --talosconfig={{ _talos_upgrade_talosconfig.path }}
  - --nodes={{ _talos_upgrade_outdated.control_plane }}
  - --control-plane-nodes={{ _talos_upgrade_outdated.members.controlplane | join(',') }}
_talos_upgrade_workers: --worker-nodes={{ _talos_upgrade_outdated.members.worker | join(',') }}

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

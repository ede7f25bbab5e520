---
- name: Fetch a kubeconfig
  ansible.builtin.import_tasks: kubeconfig.yml

# The check wants exactly the nodes that it is given, and these come and go. So each short attempt lists them anew.
- name: List the autoscaled nodes, and check the health
  ansible.builtin.shell: |
    set -eu
    workers={{ _talos_upgrade_workers | quote }}
    addresses=$({{ (_talos_upgrade_kubectl + _talos_upgrade_listing) | map('quote') | join(' ') }})
    for address in $addresses; do
      case $workers in *=) workers=$workers$address ;; *) workers=$workers,$address ;; esac
    done
    {{ _talos_upgrade_health | map('quote') | join(' ') }} "$workers" --wait-timeout=60s
  vars:
    _talos_upgrade_listing:
      - get
      - nodes
      - --selector=siteform.io/pool
      - --output=jsonpath={.items[*].status.addresses[?(@.type=="InternalIP")].address}
  register: _talos_upgrade_healthy
  until: _talos_upgrade_healthy is succeeded
  retries: '{{ talos_upgrade_health_seconds // 60 }}'
  delay: 10
  changed_when: false

---
- name: Check the secrets
  ansible.builtin.fail:
    msg: "{{ _charts_problems | join(' ') }}"
  vars:
    _charts_problems: '{{ [_charts_secrets, charts_system_releases, charts_releases] | charts_problems }}'
  when: _charts_problems | length > 0

# Talos's own health check cannot serve here: it waits for the network that this role installs.
- name: Wait for the API server
  ansible.builtin.command:
    argv: [kubectl, '--kubeconfig={{ charts_kubeconfig }}', --request-timeout=5s, get, --raw=/readyz]
  register: _charts_ready
  until: _charts_ready.rc == 0
  retries: '{{ charts_wait_seconds // 5 }}'
  delay: 5
  changed_when: false
  check_mode: false

- name: Store the add-ons' Secrets, of which a passphrase for volumes can never change
  kube_apply:
    kubeconfig: '{{ charts_kubeconfig }}'
    secrets: "{{ _charts_secrets | map('combine', {'namespace': 'kube-system'}) | list | charts_filled }}"
  when: _charts_secrets | length > 0

- name: Have each release at its version and values
  helm_release: &release
    kubeconfig: '{{ charts_kubeconfig }}'
    namespace: kube-system
    name: '{{ item.name }}'
    repository: '{{ item.repository }}'
    version: '{{ item.version }}'
    values: "{{ item['values'] | charts_filled }}"
    hidden: "{{ item['values'] | charts_hidden }}"
  loop: '{{ charts_system_releases }}'
  loop_control:
    label: '{{ item.name }} {{ item.version }}'

# Only now: the controller needs Cilium's network, and Hubble needs the controller to lift its taint.
- name: Wait until the releases have rolled out
  helm_release:
    <<: *release
    wait: '{{ charts_wait_seconds }}'
  loop: '{{ charts_system_releases }}'
  loop_control:
    label: '{{ item.name }}'
  when: not ansible_check_mode

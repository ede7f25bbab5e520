---
# Talos makes it once the control planes let pods reach its API.
- name: Wait for the definition of a Talos ServiceAccount
  ansible.builtin.command:
    argv: [kubectl, '--kubeconfig={{ _talos_addons_kubeconfig.path }}', get, serviceaccounts.talos.dev]
  register: _talos_addons_accounts
  until: _talos_addons_accounts.rc == 0 or ansible_check_mode
  retries: '{{ talos_addons_wait_seconds // 5 }}'
  delay: 5
  changed_when: false
  failed_when: _talos_addons_accounts.rc != 0 and not ansible_check_mode
  check_mode: false
  when: talos_addons_snapshot_objects | length > 0

- name: Have the job that takes snapshots, if the site asks for it
  kube_apply:
    kubeconfig: '{{ _talos_addons_kubeconfig.path }}'
    objects: '{{ talos_addons_snapshot_objects }}'
    secrets: '{{ [_talos_addons_s3] if talos_addons_snapshot_objects else [] }}'
    prune:
      kinds: [cronjobs, secrets]
      namespace: kube-system
      selector: siteform/part=etcd-snapshots
  vars:
    _talos_addons_s3:
      name: siteform-etcd-s3
      namespace: kube-system
      labels: { siteform/part: etcd-snapshots }
      data:
        AWS_ACCESS_KEY_ID: "{{ lookup('ansible.builtin.env', 'TF_VAR_' ~ talos_addons_snapshot_secrets[0]) | trim }}"
        AWS_SECRET_ACCESS_KEY: "{{ lookup('ansible.builtin.env', 'TF_VAR_' ~ talos_addons_snapshot_secrets[1]) | trim }}"

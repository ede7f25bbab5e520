---
- name: Require the cluster's kubeconfig
  ansible.builtin.assert:
    that: lookup('ansible.builtin.env', 'SITEFORM_KUBECONFIG') | length > 0
    fail_msg: SITEFORM_KUBECONFIG must hold the text of the cluster's kubeconfig. `siteform step` sets it.
    quiet: true

- name: Require a token for the Hetzner controller
  ansible.builtin.assert:
    that: lookup('ansible.builtin.env', _talos_addons_token_variable) | length > 0
    fail_msg: '{{ _talos_addons_token_variable }} is not set.'
    quiet: true
  when: talos_addons_hcloud_network | length > 0

- name: Make a private file for the kubeconfig
  ansible.builtin.tempfile:
    prefix: kubeconfig.
  register: _talos_addons_kubeconfig
  changed_when: false
  check_mode: false

- name: Install the add-ons
  block:
    - name: Write the kubeconfig
      ansible.builtin.copy:
        content: "{{ lookup('ansible.builtin.env', 'SITEFORM_KUBECONFIG') }}"
        dest: '{{ _talos_addons_kubeconfig.path }}'
        mode: '0600'
      changed_when: false
      check_mode: false
      no_log: true

    # Talos's own health check cannot serve here: it waits for the network that this role installs.
    - name: Wait for the API server
      ansible.builtin.command:
        argv: [kubectl, '--kubeconfig={{ _talos_addons_kubeconfig.path }}', --request-timeout=5s, get, --raw=/readyz]
      register: _talos_addons_ready
      until: _talos_addons_ready.rc == 0
      retries: '{{ talos_addons_wait_seconds // 5 }}'
      delay: 5
      changed_when: false
      check_mode: false

    - name: Install the charts
      ansible.builtin.import_tasks: charts.yml

    - name: Give out and announce the load balancer addresses
      ansible.builtin.import_tasks: cilium.yml
      when: talos_addons_releases | selectattr('name', 'eq', 'cilium') | length > 0

    - name: Schedule etcd's snapshots
      ansible.builtin.import_tasks: snapshots.yml

    - name: Install Flux
      ansible.builtin.include_role:
        name: ../roles/flux
      vars:
        flux_kubeconfig: '{{ _talos_addons_kubeconfig.path }}'
      when: talos_addons_flux
  always:
    - name: Remove the kubeconfig
      ansible.builtin.file:
        path: '{{ _talos_addons_kubeconfig.path }}'
        state: absent
      changed_when: false
      check_mode: false

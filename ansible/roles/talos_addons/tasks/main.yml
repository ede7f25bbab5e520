---
- name: Require the cluster's kubeconfig
  ansible.builtin.assert:
    that: lookup('ansible.builtin.env', 'SITEFORM_KUBECONFIG') | length > 0
    fail_msg: SITEFORM_KUBECONFIG must hold the text of the cluster's kubeconfig. `siteform step` sets it.
    quiet: true

- name: Make a private file for the kubeconfig
  ansible.builtin.tempfile:
    prefix: kubeconfig.
  register: _talos_addons_kubeconfig
  changed_when: false
  check_mode: false

- name: Install the add-ons
  vars:
    charts_kubeconfig: '{{ _talos_addons_kubeconfig.path }}'
    charts_system_releases: '{{ talos_addons_releases }}'
    charts_hcloud_network: '{{ talos_addons_hcloud_network }}'
    charts_hcloud_token_secret: '{{ talos_addons_hcloud_token_secret }}'
    charts_wait_seconds: '{{ talos_addons_wait_seconds }}'
  block:
    - name: Write the kubeconfig
      ansible.builtin.copy:
        content: "{{ lookup('ansible.builtin.env', 'SITEFORM_KUBECONFIG') }}"
        dest: '{{ _talos_addons_kubeconfig.path }}'
        mode: '0600'
      changed_when: false
      check_mode: false
      no_log: true

    - name: Install what the cluster itself needs
      ansible.builtin.import_role:
        name: ../roles/charts
        tasks_from: system

    - name: Give out and announce the load balancer addresses
      ansible.builtin.import_tasks: cilium.yml
      when: talos_addons_releases | selectattr('name', 'eq', 'cilium') | length > 0

    - name: Schedule etcd's snapshots
      ansible.builtin.import_tasks: snapshots.yml

    - name: Install the site's own charts
      ansible.builtin.import_role:
        name: ../roles/charts
        tasks_from: own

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

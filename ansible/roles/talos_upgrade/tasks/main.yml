---
- name: Require what only Terraform knows of the cluster
  ansible.builtin.assert:
    that:
      - lookup('ansible.builtin.env', 'SITEFORM_TALOSCONFIG') | length > 0
      - lookup('ansible.builtin.env', 'SITEFORM_TALOS_NODES') | length > 0
    fail_msg: SITEFORM_TALOSCONFIG and SITEFORM_TALOS_NODES must hold the cluster's outputs. `siteform step` sets them.
    quiet: true

- name: Make a private file for the talosconfig
  ansible.builtin.tempfile:
    prefix: talosconfig.
  register: _talos_upgrade_talosconfig
  changed_when: false
  check_mode: false

- name: Upgrade what is outdated
  block:
    - name: Write the talosconfig
      ansible.builtin.copy:
        content: "{{ lookup('ansible.builtin.env', 'SITEFORM_TALOSCONFIG') }}"
        dest: '{{ _talos_upgrade_talosconfig.path }}'
        mode: '0600'
      changed_when: false
      check_mode: false
      no_log: true

    - name: Find what is outdated
      talos_outdated:
        talosconfig: '{{ _talos_upgrade_talosconfig.path }}'
        talos_version: '{{ talos_upgrade_talos_version }}'
        kubernetes_version: '{{ talos_upgrade_kubernetes_version }}'
        nodes: '{{ talos_upgrade_nodes }}'
        addresses: "{{ lookup('ansible.builtin.env', 'SITEFORM_TALOS_NODES') | from_json }}"
        timeout: '{{ talos_upgrade_answer_seconds }}'
      register: _talos_upgrade_outdated
      changed_when: ansible_check_mode and _talos_upgrade_outdated is succeeded and _talos_upgrade_needed

    - name: Name the nodes whose versions are unknown
      ansible.builtin.debug:
        msg: >-
          No answer from {{ _talos_upgrade_outdated.silent | join(', ') }}.
          If one that is down has missed an upgrade, run this step again when it is back.
      when: _talos_upgrade_outdated.silent | length > 0

    - name: Start only from a healthy cluster
      ansible.builtin.import_tasks: health.yml
      when: _talos_upgrade_needed

    - name: Upgrade Talos, one node at a time
      ansible.builtin.include_tasks: node.yml
      loop: '{{ _talos_upgrade_outdated.nodes }}'
      loop_control:
        loop_var: _talos_upgrade_node
        label: '{{ _talos_upgrade_node.name }}'

    - name: Upgrade Kubernetes
      ansible.builtin.import_tasks: kubernetes.yml
      when: _talos_upgrade_outdated.kubernetes
  always:
    - name: Remove the credentials
      ansible.builtin.file:
        path: '{{ item }}'
        state: absent
      loop: ['{{ _talos_upgrade_talosconfig.path }}', '{{ _talos_upgrade_kubeconfig }}']
      changed_when: false
      check_mode: false

---
- name: Install the charts of each k3s cluster that has any
  hosts: k3s_addons
  become: true
  gather_facts: false
  vars:
    _k3s_candidates: ['{{ inventory_hostname }}']
    _k3s_is_scratch: true
    k3s_kubeconfig_file: '{{ _k3s_scratch.path }}'
    charts_kubeconfig: '{{ _k3s_scratch.path }}'
  tasks:
    - name: Make a private file for the kubeconfig
      ansible.builtin.tempfile:
        prefix: kubeconfig.
      delegate_to: localhost
      become: false
      register: _k3s_scratch
      changed_when: false
      check_mode: false

    - name: Install the charts
      block:
        - name: Fetch the kubeconfig
          ansible.builtin.import_role:
            name: ../roles/k3s
            tasks_from: kubeconfig
          check_mode: false

        - name: Run Helm on this computer
          ansible.builtin.import_role:
            name: ../roles/charts
          delegate_to: localhost
          become: false
      always:
        - name: Remove the kubeconfig
          ansible.builtin.file:
            path: '{{ _k3s_scratch.path }}'
            state: absent
          delegate_to: localhost
          become: false
          changed_when: false
          check_mode: false

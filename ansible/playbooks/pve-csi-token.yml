---
- name: Create the token of Proxmox's CSI driver
  hosts: pve_hosts
  become: true
  gather_facts: false
  tasks:
    - name: Grant what the driver needs, and no more
      ansible.builtin.import_role:
        name: ../roles/pve_host
        tasks_from: token
      vars:
        _pve_host_token_user: '{{ pve_host_owner }}_csi'
        _pve_host_token_title: "The value for the secret of proxmox_csi.token: "
        pve_host_token_grants: '{{ pve_host_csi_grants }}'

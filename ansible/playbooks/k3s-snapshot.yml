---
- name: Take, list or fetch the snapshots of each k3s cluster's etcd
  hosts: k3s_servers:k3s_witnesses
  become: true
  gather_facts: false
  # A voter that is lost must not keep the others' snapshots out of reach.
  ignore_unreachable: true
  tasks:
    - name: Work on the snapshots
      ansible.builtin.import_role:
        name: ../roles/k3s
        tasks_from: snapshot

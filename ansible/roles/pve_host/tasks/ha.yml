---
- name: Choose a node
  ansible.builtin.import_tasks: reach.yml

- name: Configure the cluster from that node
  when: inventory_hostname == _pve_host_speaker
  block:
    # First, since HA may move a guest as soon as it has its rule.
    - name: Match the replication jobs to the site
      pve_replication:
        owner: "{{ pve_host_owner }}"
        guests: "{{ pve_host_replicated_guests }}"
        wait_seconds: "{{ pve_host_wait_seconds }}"

    - name: Match the HA resources and their rules to the site
      pve_ha:
        owner: "{{ pve_host_owner }}"
        guests: "{{ pve_host_ha_guests }}"
        wait_seconds: "{{ pve_host_wait_seconds }}"

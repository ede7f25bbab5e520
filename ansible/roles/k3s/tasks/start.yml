---
- name: Run k3s with the site's version and settings
  k3s_service:
    name: '{{ k3s_node_name }}'
    role: '{{ k3s_role }}'
    version: '{{ k3s_version }}'
    download: '{{ _k3s_download }}'
    unit: "{{ lookup('ansible.builtin.template', 'k3s.service.j2') }}"
    address: '{{ k3s_node_ip }}'
    interface: '{{ _k3s_found.survey.interface }}'
    founds: '{{ _k3s_plan.founds }}'
    fresh: '{{ _k3s_plan.fresh }}'
    join: '{{ _k3s_plan.join }}'
    tls_sans: '{{ (k3s_tls_sans + [k3s_endpoint, ansible_host | default(inventory_hostname)]) | select | unique | list }}'
    taints: '{{ k3s_taints }}'
    config: '{{ k3s_config }}'
    secret_config: '{{ k3s_secret_config | k3s_secret_values }}'
    unhealthy_voters: '{{ _k3s_admitted.unhealthy_voters | default([]) }}'
    restore_from: "{{ _k3s_restore_copy if _k3s_restoring and _k3s_plan.founds else '' }}"
    timeout: '{{ k3s_timeout }}'

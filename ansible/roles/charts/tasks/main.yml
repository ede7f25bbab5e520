---
- name: Install what the cluster itself needs
  ansible.builtin.import_tasks: system.yml

- name: Install the site's own charts
  ansible.builtin.import_tasks: own.yml

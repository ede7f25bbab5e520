---
# A loop would go on after an item that has failed.
- name: Install the charts in order
  ansible.builtin.include_tasks: one.yml
  loop: '{{ charts_releases }}'
  loop_control:
    loop_var: _charts_release
    label: '{{ _charts_release.name }}'

---
- name: Upgrade {{ _talos_upgrade_node.name }}
  ansible.builtin.command:
    argv: '{{ _talos_upgrade_command }}'
  changed_when: true
  when: _talos_upgrade_node.drain is none

- name: Drain and upgrade {{ _talos_upgrade_node.name }}
  ansible.builtin.include_tasks: drained.yml
  when: _talos_upgrade_node.drain is not none

# A node that cannot boot the new image goes back to the old one by itself, and is then healthy too.
- name: Confirm the new image on {{ _talos_upgrade_node.name }}
  ansible.builtin.command:
    argv: "{{ ['talosctl'] + item.query + _talos_upgrade_target }}"
  vars:
    _talos_upgrade_target:
      - --talosconfig={{ _talos_upgrade_talosconfig.path }}
      - --nodes={{ _talos_upgrade_node.address }}
  loop:
    - { query: [version, --json], expected: '{{ _talos_upgrade_node.talos_version }}' }
    - { query: [get, extensions, --output=json], expected: '{{ _talos_upgrade_node.schematic }}' }
  loop_control:
    label: '{{ item.expected }}'
  register: _talos_upgrade_found
  changed_when: false
  failed_when: item.expected | to_json not in _talos_upgrade_found.stdout

- name: Go on only from a healthy cluster
  ansible.builtin.import_tasks: health.yml

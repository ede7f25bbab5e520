---
- name: Have a snapshot of each Talos image in use
  hetzner_snapshot:
    url: '{{ item.url }}'
    architecture: '{{ item.architecture }}'
    labels: '{{ item.labels }}'
    description: '{{ item.description }}'
    server_types: '{{ item.server_types | default([]) }}'
  loop: '{{ talos_snapshots_images }}'
  loop_control:
    label: '{{ item.description }}'

---
- name: Have at its version and values, and rolled out, the release {{ _charts_release.name }}
  helm_release:
    kubeconfig: '{{ charts_kubeconfig }}'
    namespace: '{{ _charts_release.namespace }}'
    name: '{{ _charts_release.name }}'
    chart: '{{ _charts_release.chart }}'
    repository: '{{ _charts_release.repository }}'
    version: '{{ _charts_release.version }}'
    values: "{{ _charts_release['values'] | charts_filled }}"
    hidden: "{{ _charts_release['values'] | charts_hidden }}"
    wait: '{{ charts_wait_seconds }}'

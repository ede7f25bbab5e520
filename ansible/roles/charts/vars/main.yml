---
_charts_hcloud:
  name: hcloud
  data:
    token: { $env: "{{ 'TF_VAR_' ~ charts_hcloud_token_secret if charts_hcloud_token_secret else 'HCLOUD_TOKEN' }}" }
    network: '{{ charts_hcloud_network }}'
_charts_secrets: '{{ charts_secrets + ([_charts_hcloud] if charts_hcloud_network else []) }}'

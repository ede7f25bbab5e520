---
charts_system_releases: []
charts_releases: []
charts_secrets: []
charts_hcloud_network: ''
charts_hcloud_token_secret: ''
charts_wait_seconds: 900

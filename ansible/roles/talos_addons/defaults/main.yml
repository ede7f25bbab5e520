---
talos_addons_releases: []
talos_addons_cilium_objects: []
talos_addons_hcloud_network: ''
talos_addons_hcloud_token_secret: ''
talos_addons_snapshot_objects: []
talos_addons_snapshot_secrets: []
talos_addons_flux: false
talos_addons_wait_seconds: 900

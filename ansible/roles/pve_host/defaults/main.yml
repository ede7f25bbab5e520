---
pve_host_cards: []
pve_host_kernel_options: [iommu=pt]
pve_host_reboot: false
pve_host_storage_content: {}
pve_host_snippets: []
pve_host_container_templates: []
pve_host_packed_images: []
pve_host_vm_templates: []
pve_host_wait_seconds: 300
pve_host_token_renew: false
pve_host_token_variable: PROXMOX_VE_API_TOKEN

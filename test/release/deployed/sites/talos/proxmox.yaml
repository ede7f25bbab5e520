cluster:
  version: 9
  gateway: 10.0.10.1
  storage_iso: local

defaults:
  vms: { node: pve41, storage: local-zfs, cores: 2, memory_mb: 4096, disk_gb: 32 }

vms:
  home-cp: { vmid: 301, ip: 10.0.10.21/24 }
  home-worker: { vmid: 311, ip: dhcp }

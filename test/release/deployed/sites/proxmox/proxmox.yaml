cluster:
  version: 9
  gateway: 10.0.10.1
  storage_iso: local
  storage_snippets: local
  lxc_template: debian-13-standard_13.1-2_amd64.tar.zst
  templates: { pve41: 9041 }

nodes:
  pve41: { address: 10.0.10.41 }
  pve42: { address: 10.0.10.42 }
  pve44: { address: 10.0.10.44 }

storages:
  local: { type: dir }
  local-zfs: { type: zfspool }

pci_mappings:
  m4000: { node: pve41, path: "0000:02:00", id: "10de:13f1", subsystem_id: "10de:1153", iommu_group: 31 }

defaults:
  vms: { node: pve41, storage: local-zfs }
  containers: { node: pve41, storage: local-zfs }

vms:
  gpu: { vmid: 141, pool: lab, memory_mb: 16384, gpus: [m4000], models_disk_gb: 200, ip: dhcp }
  windows: { vmid: 142, node: pve42, iso: "local:iso/windows-11.iso", os_type: win11, tpm: true, memory_mb: 8192, disk_gb: 64 }
  legacy: { vmid: 143, node: pve44, adopt: true, cores: 2, memory_mb: 2048, disk_gb: 16 }

containers:
  media:
    vmid: 201
    ip: 10.0.10.60/24
    mounts:
      mp0: { path: /var/lib/media, size_gb: 32 }
    ha: { nodes: [pve41, pve42] }
    replication: { to: [pve42] }

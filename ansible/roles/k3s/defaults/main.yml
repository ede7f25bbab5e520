---
k3s_mirror: https://github.com/k3s-io/k3s/releases/download
k3s_node_ip: ''
k3s_token_revision: 1
k3s_agent_token_secret: ''
k3s_agent_token_revision: 1
k3s_config: {}
k3s_secret_config: {}
k3s_tls_sans: []
k3s_labels: {}
k3s_taints: []
k3s_packages: []
k3s_kernel_modules: [overlay, br_netfilter]
k3s_sysctl:
  net.ipv4.ip_forward: '1'
  net.bridge.bridge-nf-call-iptables: '1'
  net.bridge.bridge-nf-call-ip6tables: '1'
k3s_endpoint: ''
k3s_vip: ''
k3s_vip_image: ghcr.io/kube-vip/kube-vip:v1.0.4
k3s_timeout: 600
k3s_drain_timeout: 300
k3s_snapshot_name: on-demand
k3s_snapshot_folder: ''
k3s_snapshot_fetch: ''
k3s_awaits_controller: false

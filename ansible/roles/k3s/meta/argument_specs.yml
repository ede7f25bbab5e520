---
# One list for the whole role. Its other task files are parts of playbooks/k3s*.yml.
argument_specs:
  main:
    short_description: Prepares a machine for k3s. It never installs, upgrades or restarts k3s itself.
    options:
      k3s_cluster: { description: The cluster's name., type: str, required: true }
      k3s_members:
        description: The cluster's nodes. The first server founds it.
        type: list
        elements: dict
        required: true
        options:
          host: { description: Its name in the inventory., type: str, required: true }
          name: { description: Its name in Kubernetes., type: str, required: true }
          role: { description: What it does., type: str, required: true, choices: [server, witness, agent] }
      k3s_role: { description: What this node does., type: str, required: true, choices: [server, witness, agent] }
      k3s_node_name: { description: This node's name in Kubernetes., type: str, required: true }
      k3s_node_ip: { description: Its fixed address. Empty means that of the default route., type: str, default: '' }
      k3s_version: { description: 'The release, such as v1.36.3+k3s1.', type: str, required: true }
      k3s_mirror:
        description: Where the releases lie, each in a folder named after its version.
        type: str
        default: https://github.com/k3s-io/k3s/releases/download
      k3s_token_secret: { description: The name of the secret that holds the server token., type: str, required: true }
      k3s_token_revision: { description: The token may change only when this has risen., type: int, default: 1 }
      k3s_agent_token_secret: { description: The same for agents. Empty gives them the server token., type: str, default: '' }
      k3s_agent_token_revision: { description: The agent token may change only when this has risen., type: int, default: 1 }
      k3s_config: { description: Settings for k3s's config.yaml., type: dict, default: {} }
      k3s_secret_config: { description: More settings. Each value is the name of a secret., type: dict, default: {} }
      k3s_tls_sans: { description: More names and addresses for the API's certificate., type: list, elements: str, default: [] }
      k3s_labels: { description: The node's labels., type: dict, default: {} }
      k3s_taints: { description: "The node's taints, as key[=value]:Effect.", type: list, elements: str, default: [] }
      k3s_awaits_controller: { description: Whether a cloud controller is installed only after the nodes., type: bool, default: false }
      k3s_packages: { description: Packages to install., type: list, elements: str, default: [] }
      k3s_kernel_modules: { description: Kernel modules to load., type: list, elements: str, default: [overlay, br_netfilter] }
      k3s_sysctl:
        description: Kernel settings.
        type: dict
        default:
          net.ipv4.ip_forward: '1'
          net.bridge.bridge-nf-call-iptables: '1'
          net.bridge.bridge-nf-call-ip6tables: '1'
      k3s_endpoint: { description: The name or address by which users reach the API. Empty means a server's own., type: str, default: '' }
      k3s_kubeconfig_file: { description: Where k3s-kubeconfig.yml writes. By default ./<cluster>.kubeconfig., type: str }
      k3s_snapshot_name: { description: How the name of the snapshot of k3s-snapshot.yml begins. Empty takes none., type: str, default: on-demand }
      k3s_snapshot_folder: { description: A folder on the controller for each voter's list of snapshots., type: str, default: '' }
      k3s_snapshot_fetch: { description: The path of a snapshot to fetch into that folder., type: str, default: '' }
      k3s_leave_cluster: { description: The cluster that k3s-leave.yml takes a machine out of., type: str }
      k3s_leave_node: { description: That machine's name in Kubernetes., type: str }
      k3s_leave_address: { description: That machine's fixed address., type: str }
      k3s_vip: { description: The API's virtual address. Empty removes kube-vip., type: str, default: '' }
      k3s_vip_image: { description: The image of kube-vip., type: str, default: 'ghcr.io/kube-vip/kube-vip:v1.0.4' }
      k3s_timeout: { description: Seconds to wait for a node or the virtual address., type: int, default: 600 }
      k3s_drain_timeout: { description: Seconds to wait for a node that leaves to drain., type: int, default: 300 }

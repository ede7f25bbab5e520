---
argument_specs:
  main:
    short_description: Upgrades Talos and then Kubernetes, one node at a time
    description:
      - Runs on the controller, with talosctl, and from Talos 1.13 kubectl. It stops at the first failure, and a later run goes on from there.
      - >-
        Three of the cluster's Terraform outputs come in the environment: SITEFORM_TALOSCONFIG, SITEFORM_TALOS_NODES
        (as JSON) and SITEFORM_KUBERNETES_URL.
    options:
      talos_upgrade_talos_version: { description: The wanted Talos version., type: str, required: true }
      talos_upgrade_kubernetes_version: { description: The wanted Kubernetes version., type: str, required: true }
      talos_upgrade_nodes:
        description: The cluster's nodes. Within a role they are upgraded in this order.
        type: list
        elements: dict
        required: true
        options:
          name: { description: The machine's name., type: str, required: true }
          role: { description: The machine type., type: str, choices: [controlplane, worker], required: true }
          schematic: { description: The id of the wanted schematic., type: str, required: true }
          installer: { description: The installer image of that schematic and version., type: str, required: true }
          direct: { description: Whether its endpoint is the node itself., type: bool, default: true }
          talos_version: { description: Its own wanted version., type: str }
      talos_upgrade_autoscaled: { description: Whether the cluster also has nodes of an autoscaler., type: bool, default: false }
      talos_upgrade_answer_seconds: { description: How long a node may take to answer., type: int, default: 600 }
      talos_upgrade_health_seconds: { description: How long each health check may take., type: int, default: 1200 }

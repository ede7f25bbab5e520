---
argument_specs:
  main:
    short_description: Installs charts, Flux and etcd's snapshots in a Talos cluster
    description:
      - Runs on the controller, with helm and kubectl. SITEFORM_KUBECONFIG holds the text of the kubeconfig.
      - It also takes charts_releases and charts_secrets, for the role charts.
    options:
      talos_addons_releases:
        description: Helm releases for kube-system. One that leaves the list stays installed.
        type: list
        elements: dict
        default: []
        options:
          name: { description: The name of the release and of its chart., type: str, required: true }
          repository: { description: A chart repository or an OCI location., type: str, required: true }
          version: { description: The chart's version., type: str, required: true }
          values: { description: All of the release's values., type: dict, required: true }
      talos_addons_cilium_objects:
        description: Address pools and announcement policies. Others with the label app.kubernetes.io/managed-by=siteform go.
        type: list
        elements: dict
        default: []
      talos_addons_hcloud_network:
        description: The name or id of the Hetzner network. Empty where there is no Hetzner controller.
        type: str
        default: ''
      talos_addons_hcloud_token_secret:
        description: The name of the secret that holds the controller's token. Empty means HCLOUD_TOKEN.
        type: str
        default: ''
      talos_addons_snapshot_objects:
        description: The job that takes etcd's snapshots, and its Talos ServiceAccount. With none, the job is removed.
        type: list
        elements: dict
        default: []
      talos_addons_snapshot_secrets:
        description: The names of the secrets that hold that job's access key and secret key for S3.
        type: list
        elements: str
        default: []
      talos_addons_flux: { description: Whether to run the role flux with its own variables., type: bool, default: false }
      talos_addons_wait_seconds: { description: How long each wait may take., type: int, default: 900 }

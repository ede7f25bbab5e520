---
argument_specs:
  main:
    short_description: Installs Helm charts in a cluster
    description:
      - Runs where helm and kubectl are. A release that leaves the lists stays installed.
      - >-
        In values and in the data of Secrets, `{$env: NAME}` stands for an environment variable or, with a `pattern`, for its
        first group there. `{$json: VALUE}` stands for a value as JSON, after an optional `prefix`, and `{$digest: VALUE}`
        for the SHA-256 of that.
    options:
      charts_kubeconfig: { description: The path of the cluster's kubeconfig., type: path, required: true }
      charts_system_releases:
        description: Releases for kube-system, each with name, repository, version and values. All are installed before any is awaited.
        type: list
        elements: dict
        default: []
      charts_releases:
        description: The same, each with its chart and namespace. Each has rolled out before the next is installed.
        type: list
        elements: dict
        default: []
      charts_secrets:
        description: Secrets for kube-system, each with name and data. One that is immutable refuses other data.
        type: list
        elements: dict
        default: []
      charts_hcloud_network:
        description: The name or id of the Hetzner network. Empty where there is no Hetzner controller.
        type: str
        default: ''
      charts_hcloud_token_secret:
        description: The name of the secret that holds the controller's token. Empty means HCLOUD_TOKEN.
        type: str
        default: ''
      charts_wait_seconds: { description: How long each wait may take., type: int, default: 900 }

---
argument_specs:
  main:
    short_description: Makes the Talos snapshots that a Hetzner project lacks
    description: Runs on the controller. It needs HCLOUD_TOKEN, and hcloud-upload-image when a snapshot is missing.
    options:
      talos_snapshots_images:
        description: The images that servers boot from.
        type: list
        elements: dict
        required: true
        options:
          url: { description: The raw disk image that is packed with xz., type: str, required: true }
          architecture: { description: The processor., type: str, choices: [x86, arm], required: true }
          labels: { description: The labels by which Terraform finds the snapshot., type: dict, required: true }
          description: { description: The name in Hetzner's console., type: str, required: true }
          server_types: { description: The types that must be able to boot from it., type: list, elements: str }

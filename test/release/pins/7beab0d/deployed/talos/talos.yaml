clusters:
  home:
    talos_version: v1.10.6
    config_version: v1.10
    kubernetes_version: v1.33.3
    control_planes: { machines: [home-cp] }
    workers:
      general: { machines: [home-worker] }
    cilium: { version: 1.18.1 }

  edge:
    talos_version: v1.12.2
    config_version: v1.12
    kubernetes_version: v1.35.0
    control_planes: { machines: [edge-cp], schedulable: true }

// The settings and bundled components of k3s, as `k3s server --help` lists them.

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Agents and servers take these. */
export const AGENT_SETTINGS: readonly string[] = words(`
  airgap-extra-registry alsologtostderr bind-address container-runtime-endpoint data-dir debug default-runtime disable-apiserver-lb
  disable-default-registry-endpoint docker enable-pprof flannel-cni-conf flannel-conf flannel-iface
  image-credential-provider-bin-dir image-credential-provider-config image-service-endpoint kube-proxy-arg kubelet-arg
  lb-server-port log node-external-dns node-external-ip node-internal-dns node-ip node-label node-name node-taint
  nonroot-devices pause-image prefer-bundled-bin private-registry protect-kernel-defaults resolv-conf rootless selinux
  server snapshotter token token-file v vmodule vpn-auth vpn-auth-file with-node-id`);

/** Only servers take these. */
export const SERVER_SETTINGS: readonly string[] = words(`
  advertise-address advertise-port cluster-dns cluster-domain datastore-cafile datastore-certfile datastore-keyfile
  default-local-storage-path disable disable-cloud-controller disable-helm-controller disable-kube-proxy
  disable-network-policy disable-scheduler egress-selector-mode embedded-registry etcd-arg etcd-disable-snapshots
  etcd-expose-metrics etcd-s3 etcd-s3-bucket etcd-s3-bucket-lookup-type etcd-s3-config-secret etcd-s3-endpoint
  etcd-s3-endpoint-ca etcd-s3-folder etcd-s3-insecure etcd-s3-proxy etcd-s3-region etcd-s3-retention
  etcd-s3-session-token etcd-s3-skip-ssl-verify etcd-s3-timeout etcd-snapshot-compress etcd-snapshot-dir
  etcd-snapshot-name etcd-snapshot-reconcile-interval etcd-snapshot-retention etcd-snapshot-schedule-cron flannel-backend
  flannel-external-ip flannel-ipv6-masq helm-controller-arg helm-job-image kube-apiserver-arg kube-cloud-controller-arg
  kube-cloud-controller-manager-arg kube-controller-arg kube-controller-manager-arg kube-scheduler-arg
  secrets-encryption secrets-encryption-provider service-node-port-range servicelb-namespace supervisor-metrics
  system-default-registry tls-san tls-san-security write-kubeconfig-group write-kubeconfig-mode`);

export const COMPONENTS: readonly string[] = words('coredns local-storage metrics-server runtimes servicelb traefik');

export const FLANNEL_BACKENDS: readonly string[] = words('vxlan host-gw wireguard-native');

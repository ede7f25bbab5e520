/** Each key of a cluster: its path in the file of `talosctl gen secrets`, and in the provider's `machine_secrets`. */
export const KEY_NAMES: readonly (readonly [inFile: string, inProvider: string])[] = [
  ['cluster.id', 'cluster.id'],
  ['cluster.secret', 'cluster.secret'],
  ['secrets.bootstraptoken', 'secrets.bootstrap_token'],
  ['secrets.secretboxencryptionsecret', 'secrets.secretbox_encryption_secret'],
  ['secrets.aescbcencryptionsecret', 'secrets.aescbc_encryption_secret'],
  ['trustdinfo.token', 'trustdinfo.token'],
  ['certs.etcd.crt', 'certs.etcd.cert'],
  ['certs.etcd.key', 'certs.etcd.key'],
  ['certs.k8s.crt', 'certs.k8s.cert'],
  ['certs.k8s.key', 'certs.k8s.key'],
  ['certs.k8saggregator.crt', 'certs.k8s_aggregator.cert'],
  ['certs.k8saggregator.key', 'certs.k8s_aggregator.key'],
  ['certs.k8sserviceaccount.key', 'certs.k8s_serviceaccount.key'],
  ['certs.os.crt', 'certs.os.cert'],
  ['certs.os.key', 'certs.os.key'],
];

/** The `talos_version` that the provider records for keys which it has imported, and not made. */
export const IMPORTED = 'v1.3';

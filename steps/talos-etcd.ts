// The job by which a Talos cluster takes snapshots of its own etcd. talos-backup uploads one, and rclone prunes.
import type { Snapshots } from '../config/talos/model';

const NAME = 'siteform-etcd';
const CREDENTIALS = `${NAME}-s3`;
const BACKUP_IMAGE = 'ghcr.io/siderolabs/talos-backup:v0.1.0-beta.3-3-g38dad7c';
const RCLONE_IMAGE = 'docker.io/rclone/rclone:1.73.3';

/** Only the scheduled snapshots of this cluster, whose names end in their time. A listing that fails prunes nothing. */
const PRUNE = `
all=$(rclone lsf --files-only "$PLACE")
echo "$all" | grep -E "$PATTERN" | sort -r | tail -n "+$((KEEP + 1))" | while read -r name; do
  rclone deletefile "$PLACE/$name"
done`;

const securityContext = {
  runAsUser: 1000,
  runAsGroup: 1000,
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

function container(name: string, image: string, variables: Record<string, string | undefined>): object {
  const env = Object.entries(variables).flatMap(([name, value]) => (value === undefined ? [] : { name, value }));
  return { name, image, env, envFrom: [{ secretRef: { name: CREDENTIALS } }], workingDir: '/tmp', securityContext };
}

/** The role gives them the credentials for S3, in a Secret. */
export function snapshotObjects(cluster: string, { schedule, retention, s3, ageRecipient }: Snapshots): object[] {
  const metadata = { name: NAME, namespace: 'kube-system', labels: { 'siteform/part': 'etcd-snapshots' } };
  const endpoint = `https://${s3.endpoint?.replace(/^https:\/\/|\/$/g, '') ?? 's3.amazonaws.com'}`;
  const scratch = { name: 'scratch', mountPath: '/tmp' };
  const backup = container('backup', BACKUP_IMAGE, {
    CLUSTER_NAME: cluster,
    CUSTOM_S3_ENDPOINT: endpoint,
    AWS_REGION: s3.region,
    BUCKET: s3.bucket,
    S3_PREFIX: s3.folder,
    AGE_X25519_PUBLIC_KEY: ageRecipient,
    DISABLE_ENCRYPTION: String(!ageRecipient),
  });
  const prune = container('prune', RCLONE_IMAGE, {
    RCLONE_CONFIG: '/dev/null',
    RCLONE_S3_PROVIDER: s3.endpoint ? 'Other' : 'AWS',
    RCLONE_S3_ENV_AUTH: 'true',
    RCLONE_S3_ENDPOINT: s3.endpoint && endpoint,
    RCLONE_S3_REGION: s3.region,
    PLACE: `:s3:${s3.bucket}/${s3.folder}`,
    PATTERN: `^${cluster.replaceAll('.', '[.]')}-[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}Z[.]snap([.]age)?$`,
    KEEP: String(retention),
  });
  const pod = {
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    tolerations: [{ operator: 'Exists', effect: 'NoSchedule' }],
    initContainers: [
      { ...backup, volumeMounts: [scratch, { name: 'talos', mountPath: '/var/run/secrets/talos.dev' }] },
    ],
    containers: [{ ...prune, command: ['sh', '-ec', PRUNE], volumeMounts: [scratch] }],
    volumes: [
      { name: 'scratch', emptyDir: {} },
      { name: 'talos', secret: { secretName: NAME } },
    ],
  };
  const job = { backoffLimit: 2, activeDeadlineSeconds: 3600, template: { spec: pod } };
  return [
    // Talos answers this with a Secret of the same name.
    { apiVersion: 'talos.dev/v1alpha1', kind: 'ServiceAccount', metadata, spec: { roles: ['os:etcd:backup'] } },
    {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata,
      spec: { schedule, timeZone: 'Etc/UTC', concurrencyPolicy: 'Forbid', jobTemplate: { spec: job } },
    },
  ];
}

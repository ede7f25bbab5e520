import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from './hosts';
import type { Network, RunOptions, Running } from './network';
import { apiSpec, toolPath, waitFor } from './tools';

export interface KubernetesOptions {
  /** A host may have the same address, and then also reaches the API as localhost. */
  readonly address: string;
  /** @default 6443 */
  readonly port?: number;
  /** Also runs the real controllers of Deployments and DaemonSets, and the real scheduler. */
  readonly workloads?: boolean;
}

const CONTROLLERS = 'deployment,replicaset,daemonset,garbagecollector,serviceaccount,namespace,disruption';

export function schemaless(name: string, kind: string, scope: string, versions: string[]): object {
  const [plural, ...group] = name.split('.');
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name },
    spec: {
      group: group.join('.'),
      names: { kind, plural },
      scope,
      versions: versions.map((version, index) => ({
        name: version,
        served: true,
        storage: index === 0,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      })),
    },
  };
}

/** Flux's and Cilium's definitions: the real ones when `API_SPECS` is set, and otherwise ones that accept anything. */
export function customResourceDefinitions(): any[] {
  return (
    apiSpec('flux-cilium-crds.json')?.items ?? [
      schemaless('gitrepositories.source.toolkit.fluxcd.io', 'GitRepository', 'Namespaced', ['v1']),
      schemaless('kustomizations.kustomize.toolkit.fluxcd.io', 'Kustomization', 'Namespaced', ['v1']),
      schemaless('ciliumloadbalancerippools.cilium.io', 'CiliumLoadBalancerIPPool', 'Cluster', ['v2', 'v2alpha1']),
      schemaless('ciliuml2announcementpolicies.cilium.io', 'CiliumL2AnnouncementPolicy', 'Cluster', ['v2alpha1']),
    ]
  );
}

/** A real etcd and kube-apiserver inside a network, which ends them when it closes. It brings no kubelet. */
export class Kubernetes {
  readonly url: string;
  /** Of a cluster administrator. */
  readonly token = randomUUID();
  /** The path of a kubeconfig, for commands run with `network.run`. */
  readonly kubeconfig: string;

  private readonly dir: string;

  private constructor(
    readonly network: Network,
    private readonly options: KubernetesOptions,
  ) {
    this.url = `https://${options.address}:${options.port ?? 6443}`;
    this.dir = mkdtempSync(join(network.dir, 'kubernetes-'));
    this.kubeconfig = join(this.dir, 'kubeconfig');
  }

  static async start(network: Network, options: KubernetesOptions): Promise<Kubernetes> {
    const cluster = new Kubernetes(network, options);
    await network.addAddress(options.address);
    await cluster.startApi();
    if (options.workloads) cluster.startControllers();
    return cluster;
  }

  /** In PEM. The server's certificate names its address, `localhost` and `kubernetes`. */
  get ca(): string {
    return readFileSync(join(this.dir, 'certs/apiserver.crt'), 'utf8');
  }

  /** A kubeconfig that needs no other file. `server` may be any address that leads to the API. */
  kubeconfigText(server = this.url): string {
    const authority = Buffer.from(this.ca).toString('base64');
    const cluster = { server, 'tls-server-name': 'kubernetes', 'certificate-authority-data': authority };
    return JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'default', cluster }],
      users: [{ name: 'default', user: { token: this.token } }],
      contexts: [{ name: 'default', context: { cluster: 'default', user: 'default' } }],
      'current-context': 'default',
    });
  }

  kubectl(args: readonly string[], options: RunOptions = {}): Running {
    return this.network.run('kubectl', [`--kubeconfig=${this.kubeconfig}`, ...args], options);
  }

  /** Puts the real kubectl and a kubeconfig on a host. */
  async installOn(host: Host, kubectl = '/usr/local/bin/kubectl', kubeconfig = '/root/.kube/config'): Promise<void> {
    await host.install(toolPath('kubectl'), kubectl);
    await host.write(kubeconfig, this.kubeconfigText(), 0o600);
  }

  /** `path` is the API's own, such as `/api/v1/nodes/a`. Undefined when there is no such object. */
  get(path: string): Promise<any> {
    return this.request('GET', path);
  }

  async list(path: string): Promise<any[]> {
    return (await this.get(path))?.items ?? [];
  }

  create(path: string, object: object): Promise<any> {
    return this.request('POST', path, object);
  }

  /** A JSON merge patch. Status changes only by a path that ends in `/status`. */
  patch(path: string, patch: object): Promise<any> {
    return this.request('PATCH', path, patch);
  }

  delete(path: string): Promise<any> {
    return this.request('DELETE', path);
  }

  /** Registers a ready Node, as its kubelet would. */
  addNode(name: string, labels: Record<string, string> = {}): Promise<any> {
    const capacity = { cpu: '8', memory: '32Gi', pods: '110' };
    return this.create('/api/v1/nodes', {
      metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', ...labels } },
      status: { capacity, allocatable: capacity, conditions: [{ type: 'Ready', status: 'True' }] },
    });
  }

  /** Creates `customResourceDefinitions()`, and waits until they are served. */
  async loadCrds(): Promise<void> {
    const definitions = customResourceDefinitions();
    for (const each of definitions) await this.create('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', each);
    for (const { spec } of definitions) {
      await waitFor(spec.names.kind, () =>
        this.get(`/apis/${spec.group}/${spec.versions[0].name}/${spec.names.plural}`),
      );
    }
  }

  private async request(method: string, path: string, body?: object): Promise<any> {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const reply = await this.network.fetch(this.url + path, {
      method,
      headers: { authorization: `Bearer ${this.token}`, 'content-type': type },
      ...(body && { body: JSON.stringify(body) }),
    });
    const text = await reply.text();
    if (reply.status === 404 && method !== 'POST') return undefined;
    if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${text}`);
    return reply.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
  }

  private serve(program: string, flags: string): ReturnType<Network['start']> {
    // These servers live for minutes, so memory matters less than the time spent collecting it.
    const options = { cwd: this.dir, at: this.options.address, env: { GOGC: '400', GOMEMLIMIT: undefined } };
    return this.network.start(program, flags.trim().split(/\s+/), options);
  }

  private async startApi(): Promise<void> {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(join(this.dir, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(join(this.dir, 'tokens.csv'), `${this.token},admin,1,system:masters\n`);
    const etcd = 'http://127.0.0.1:23790';
    this.serve(
      'etcd',
      `--listen-client-urls=${etcd} --advertise-client-urls=${etcd} --listen-peer-urls=http://127.0.0.1:23800
       --data-dir=etcd --unsafe-no-fsync`,
    );
    // No controller here would lift the not-ready taint. Without workloads, none makes service accounts either.
    const disabled = this.options.workloads ? 'TaintNodesByCondition' : 'TaintNodesByCondition,ServiceAccount';
    const api = this.serve(
      'kube-apiserver',
      `--etcd-servers=${etcd} --cert-dir=certs --secure-port=${this.options.port ?? 6443}
       --advertise-address=${this.options.address} --endpoint-reconciler-type=none
       --service-cluster-ip-range=10.43.0.0/16 --service-account-issuer=https://kubernetes.default.svc
       --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
       --token-auth-file=tokens.csv --authorization-mode=RBAC --allow-privileged=true
       --disable-admission-plugins=${disabled} --enable-priority-and-fairness=false
       --kubelet-preferred-address-types=InternalIP`,
    );
    let exited = false;
    void api.exited.then(() => (exited = true));
    await waitFor('kube-apiserver', async () => exited || (await this.get('/readyz')));
    if (exited) throw new Error(`kube-apiserver did not start:\n${api.log().slice(-3000)}`);
    await waitFor('the default namespace', () => this.get('/api/v1/namespaces/default'));
    writeFileSync(this.kubeconfig, this.kubeconfigText());
  }

  private startControllers(): void {
    const common = '--kubeconfig=kubeconfig --leader-elect=false --secure-port=0';
    this.serve('kube-controller-manager', `${common} --controllers=${CONTROLLERS}`);
    this.serve('kube-scheduler', common);
  }
}

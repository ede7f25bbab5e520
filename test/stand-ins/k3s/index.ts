// k3s's rules for founding, joining, tokens and quorum, in front of a real kube-apiserver. On a host that can run
// containers, it starts a real kubelet.
import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer as createHttpsServer, type Server } from 'node:https';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer, json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Host } from '../../support/hosts';
import { Kubernetes } from '../../support/kubernetes';
import type { Network } from '../../support/network';
import type { S3 } from '../../support/s3';
import { toolPath, waitFor } from '../../support/tools';
import { Datastore, TOMBSTONE } from './etcd';
import { issueTokens, registerNode, runPods } from './kubelet';
import { controlLoop } from './loop';
import { Mirror } from './mirror';
import { type Disk, Fatal, readSettings, type Settings } from './settings';
import { type Flags, Snapshots } from './snapshots';

const AGENT_CA = '/var/lib/rancher/k3s/agent/server-ca.crt';
const KUBELET_LOGIN = '/var/lib/rancher/k3s/agent/kubelet.kubeconfig';
const PASSWORD = '/etc/rancher/node/password';
const OUTSIDE = '198.18.0.2';

/** A running k3s. */
interface Process {
  readonly name: string;
  readonly address: string;
  readonly version: string;
  readonly settings: Settings;
  readonly datastore: Datastore;
  readonly isVoter: boolean;
  readonly socket: Socket;
}

/** What a k3s command says as it starts. */
interface Hello {
  readonly host: string;
  readonly mode: string;
  readonly version: string;
  readonly disk: Disk;
  readonly flags: Flags;
  /** The file to restore, in base64. */
  readonly snapshot?: string;
  /** From K3S_TOKEN. */
  readonly token?: string;
}

const order = (socket: Socket, what: object) => socket.write(`${JSON.stringify(what)}\n`);

export class K3sStandIn {
  /** For a cluster's `mirror`, with `/k3s` added, and for Flux's, with `/flux`. */
  static readonly MIRROR = `http://${OUTSIDE}`;
  /** The only version that the real kubelet can claim to be. */
  static readonly KUBELET = 'v1.34.3+k3s1';

  readonly mirror = new Mirror();
  /** More than one means that a server founded a second cluster. */
  readonly datastores: Datastore[] = [];
  readonly running = new Map<string, Process>();
  /** Such as `found a`, `join b`, `up b v1.36.3+k3s1`, `down b`, `evict default/web`, `quorum lost`. */
  readonly events: string[] = [];
  /** Nodes that crash as they start. */
  readonly broken = new Set<string>();

  /** The addresses of load balancers, which lead to any server. */
  readonly balancers = new Set<string>();

  hasCloudController = false;

  private vip?: Server;
  private snapshots?: Snapshots;
  private readonly endLoop = controlLoop(() => this.control());

  private constructor(
    private readonly network: Network,
    readonly kube: Kubernetes,
  ) {}

  static async start(network: Network): Promise<K3sStandIn> {
    const k3s = new K3sStandIn(network, await Kubernetes.start(network, { address: OUTSIDE, workloads: true }));
    await network.listen(k3s.mirror.server, OUTSIDE, 80);
    const daemons = createServer((socket) => k3s.accept(socket));
    await network.listen(daemons, OUTSIDE, 16443);
    return k3s;
  }

  /** Lets the mirror's k3s run on a host. */
  async prepare(host: Host): Promise<void> {
    await host.install(join(__dirname, 'daemon.py'), '/opt/k3s-stand-in/daemon.py');
    await host.install(join(__dirname, 'pods.sh'), '/opt/k3s-stand-in/pods.sh');
    await host.install(toolPath('kubectl'), '/opt/k3s-stand-in/kubectl');
  }

  /** From now on each voter has a real etcd, whose snapshots go to this server. */
  runEtcd(s3: S3) {
    return (this.snapshots = new Snapshots(this.network, s3, this.datastores)).etcd;
  }

  /** Call it before the network closes. */
  stop(): Promise<void> {
    return this.endLoop();
  }

  private hasKubelet(name: string): boolean {
    return this.network.hosts.some((host) => host.name === name && host.runsContainers);
  }

  private hasQuorum({ members }: Datastore): boolean {
    return 2 * [...members.keys()].filter((name) => this.running.has(name)).length > members.size;
  }

  private accept(socket: Socket): void {
    socket.on('error', () => socket.destroy());
    const lines = createInterface(socket).on('error', () => socket.destroy());
    lines.once('line', (line) =>
      this.run(socket, JSON.parse(line)).catch((error) => order(socket, { fatal: error.message })),
    );
  }

  private async run(socket: Socket, hello: Hello): Promise<void> {
    const { host, mode, version, disk } = hello;
    const settings = { 'node-name': host, ...readSettings(mode, disk) } as Settings;
    const name = settings['node-name'];
    if (this.broken.has(name)) throw new Fatal('the test has broken this node');
    if (Object.keys(hello.flags).length > 0) return this.runCommand(socket, settings, hello);
    const isVoter = mode === 'server';
    const datastore = isVoter
      ? await this.openDatastore(socket, settings, disk)
      : this.admitAgent(settings, disk, version);
    const address = settings['node-ip'] ?? this.network.hosts.find((each) => each.name === host)!.address;
    const process = { name, address, version, settings, datastore, isVoter, socket };

    this.running.set(name, process);
    const supervisor = isVoter ? this.supervisor(process) : undefined;
    const listening = supervisor && this.network.listen(supervisor, address, 6443);
    // The Node stays Ready, as a real one does for most of a minute.
    socket.on('close', () => {
      const had = this.hasQuorum(datastore);
      if (this.running.get(name) === process) this.running.delete(name);
      this.events.push(`down ${name}`, ...(had && !this.hasQuorum(datastore) ? ['quorum lost'] : []));
      void listening?.then(() => supervisor!.close().closeAllConnections());
    });
    await listening;
    await waitFor('a quorum', () => socket.closed || this.hasQuorum(datastore));
    if (socket.closed) return;

    const servesApi = isVoter && !settings['disable-apiserver'];
    order(socket, { write: { [AGENT_CA]: datastore.authority.pem, ...(servesApi && this.kubeconfig(datastore)) } });
    await this.checkPassword(process, disk);
    const roles = [...(isVoter ? ['etcd'] : []), ...(servesApi ? ['control-plane'] : [])];
    const taints = settings['node-taint'] ?? [];
    if (this.hasKubelet(name)) {
      const kubelet = [name, address, `--register-with-taints=${taints}`];
      order(socket, { write: { [KUBELET_LOGIN]: this.kube.kubeconfigText() }, kubelet });
    } else await registerNode(this.kube, { name, address, version, roles, taints });
    this.events.push(`up ${name} ${version}`);
    // An agent's network policy controller waits for the cloud controller.
    if (isVoter || !settings['kubelet-arg']?.includes('cloud-provider=external') || this.hasCloudController)
      order(socket, { ready: true });
  }

  private async runCommand(
    socket: Socket,
    settings: Settings,
    { mode, flags, snapshot, token, disk }: Hello,
  ): Promise<void> {
    const name = settings['node-name'];
    if (mode === 'etcd-snapshot') {
      if (!this.running.has(name)) throw new Fatal('failed to get CA certs: connection refused');
      return void order(socket, { save: await this.snapshots!.save(settings, flags), done: 'Snapshot saved.' });
    }
    if (!('--cluster-reset' in flags) || !snapshot)
      throw new Fatal('the stand-in takes its settings from config.yaml alone');
    if (!token && !disk['/var/lib/rancher/k3s/server/token'])
      throw new Fatal('token does not exist, please pass --token');
    const stillUp = [...this.running.values()].find(({ isVoter }) => isVoter);
    if (stillUp) throw new Fatal(`${stillUp.name} still runs the old cluster`);
    const datastore = await this.snapshots!.restore(settings, flags, snapshot);
    // k3s drops the password that the snapshot has for this node.
    await this.kube.delete(`/api/v1/namespaces/kube-system/secrets/${name}.node-password.k3s`);
    this.events.push(`restore ${name}`);
    order(socket, { write: datastore.join(settings), done: 'Managed etcd cluster membership has been reset' });
  }

  private peer(url: string): Process {
    const found = [...this.running.values()].find(
      ({ address, isVoter, settings }) =>
        isVoter &&
        [address, ...(settings['tls-san'] ?? []).filter((name: string) => this.balancers.has(name))].some(
          (each) => url === `https://${each}:6443`,
        ),
    );
    if (!found || !this.hasQuorum(found.datastore)) throw new Fatal(`failed to get CA certs from ${url}`);
    return found;
  }

  private async openDatastore(socket: Socket, settings: Settings, disk: Disk): Promise<Datastore> {
    let datastore = Datastore.of(disk, this.datastores);
    if (!datastore) {
      if (!settings.server && !settings['cluster-init']) throw new Fatal('the stand-in has no SQLite');
      datastore = settings.server ? this.peer(settings.server).datastore : new Datastore(this.network.dir, settings);
      order(socket, { write: datastore.join(settings) });
      if (!settings.server) this.datastores.push(datastore);
      this.events.push(`${settings.server ? 'join' : 'found'} ${settings['node-name']}`);
      await this.snapshots?.admit(datastore, settings['node-name']);
    }
    order(socket, { write: datastore.open(settings, disk) });
    return datastore;
  }

  private admitAgent(settings: Settings, disk: Disk, version: string): Datastore {
    // An agent that has run before remembers every server.
    const remembered = disk[AGENT_CA] && [...this.running.values()].find(({ isVoter }) => isVoter);
    const server = remembered || this.peer(settings.server);
    if (disk[AGENT_CA] && disk[AGENT_CA] !== server.datastore.authority.pem) throw new Fatal('unknown authority');
    if (![server.settings.token, server.settings['agent-token']].includes(settings.token))
      throw new Fatal('not authorized');
    if (version.split('.')[1]! > server.version.split('.')[1]!) throw new Fatal('the kubelet is newer than the API');
    return server.datastore;
  }

  private async checkPassword({ name, socket }: Process, disk: Disk): Promise<void> {
    const password = disk[PASSWORD] ?? randomUUID();
    order(socket, { write: { [PASSWORD]: password } });
    const [secrets, secret] = ['/api/v1/namespaces/kube-system/secrets', `${name}.node-password.k3s`];
    const stored = await this.kube.get(`${secrets}/${secret}`);
    if (!stored) await this.kube.create(secrets, { metadata: { name: secret }, data: { hash: btoa(password) } });
    else if (atob(stored.data.hash) !== password) throw new Fatal('Node password rejected, duplicate hostname');
  }

  private kubeconfig({ authority }: Datastore): Disk {
    const config = JSON.parse(this.kube.kubeconfigText());
    config.clusters[0].cluster = {
      server: 'https://127.0.0.1:6443',
      'certificate-authority-data': btoa(authority.pem),
    };
    return { '/etc/rancher/k3s/k3s.yaml': JSON.stringify(config) };
  }

  /** Port 6443 of a server: k3s's own paths, and behind them the API. */
  private supervisor(process: Process): Server {
    const { datastore, address, settings, socket } = process;
    const certificate = datastore.authority.issue(['127.0.0.1', address, ...(settings['tls-san'] ?? [])]);
    return createHttpsServer(certificate, async (request, response) => {
      if (!this.hasQuorum(datastore) || settings['disable-apiserver']) return void response.writeHead(503).end();
      if (request.url !== '/v1-k3s/token')
        return this.forward(datastore, request, response).catch(() => response.destroy());
      if (request.headers.authorization !== `Basic ${btoa(`server:${datastore.token}`)}`) response.statusCode = 401;
      else if (request.method !== 'PUT') response.statusCode = 405;
      else {
        order(socket, { write: datastore.rotate(settings, ((await json(request)) as any).newToken) });
        this.events.push('rotate');
      }
      response.end();
    });
  }

  private async forward(datastore: Datastore, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { host, connection, 'transfer-encoding': encoding, ...headers } = request.headers;
    const [method, path] = [request.method as 'GET', request.url!];
    const body = await buffer(request);
    const reply = await this.network.dispatcher.request({ origin: this.kube.url, path, method, headers, body });
    const evicted = /namespaces\/(.*)\/pods\/(.*)\/eviction/.exec(path);
    if (evicted && reply.statusCode < 300) this.events.push(`evict ${evicted[1]}/${evicted[2]}`);
    const deleted = request.method === 'DELETE' && /^\/api\/v1\/nodes\/([^?/]+)/.exec(path)?.[1];
    if (deleted && reply.statusCode < 300) this.removeMember(datastore, deleted);
    response.writeHead(reply.statusCode, reply.headers).flushHeaders();
    await pipeline(reply.body, response);
  }

  /** A member that still runs exits, and leaves the mark by which its next start joins again. */
  private removeMember({ members }: Datastore, name: string): void {
    this.events.push(`delete ${name}`);
    const process = members.delete(name) && this.running.get(name);
    if (process) order(process.socket, { write: { [TOMBSTONE]: 'removed' }, fatal: 'this member has been removed' });
  }

  private async control(): Promise<void> {
    await issueTokens(this.kube);
    const pods = await runPods(this.kube, (name) => this.running.has(name) && !this.hasKubelet(name));
    const holder = pods.find(({ spec }) => spec.hostNetwork && spec.containers[0].image.includes('kube-vip'));
    const address = holder?.spec.containers[0].env.find(({ name }: any) => name === 'address').value;
    if (address && !this.vip) {
      this.vip = this.supervisor(this.running.get(holder.spec.nodeName)!);
      await this.network.listen(this.vip, address, 6443);
    } else if (!address) {
      this.vip?.close().closeAllConnections();
      this.vip = undefined;
    }
  }
}

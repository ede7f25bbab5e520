import execa from 'execa';
import { spawn } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync } from 'node:fs';
import type { Server, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect as connectTls } from 'node:tls';
import { Agent, fetch, type RequestInit, type Response } from 'undici';
import { Host, type HostOptions } from './hosts';
import { toolEnvironment } from './tools';

/** The address from which a test's commands reach its hosts and servers. */
export const CONTROLLER = '198.18.0.1';
export const SANDBOX = join(__dirname, 'sandbox');

export interface RunOptions {
  readonly cwd?: string;
  /** Added to the network's environment. `undefined` removes a variable. */
  readonly env?: Record<string, string | undefined>;
  readonly input?: string | Buffer;
  /** `false` returns a failure instead of throwing it. */
  readonly reject?: boolean;
  /** Runs at this address, as a server that others are to reach there. */
  readonly at?: string;
}

/** Has `exitCode`, `stdout`, `stderr`, and both together as `all`. */
export type Result = execa.ExecaReturnValue;
/** Await it for the result. It leads a process group, so `process.kill(-pid, signal)` reaches all that it started. */
export type Running = execa.ExecaChildProcess;

/** `describe` for tests that need namespaces, and so root on Linux. Elsewhere they are skipped, but never in CI. */
export function describeAsRoot(name: string, body: () => void): void {
  if ((process.platform === 'linux' && process.getuid?.() === 0) || process.env.CI) return describe(name, body);
  process.stderr.write(`Skipping "${name}": it needs root on Linux.\n`);
  describe.skip(name, body);
}

/**
 * A private network with no route out. Each address is a namespace on one bridge, and all of them reach each other
 * directly, whatever their subnets. Closing it removes every process, mount and file that it holds.
 */
export class Network {
  /** Removed on close. */
  readonly dir = mkdtempSync(join(tmpdir(), 'siteform-'));
  /** The environment of every command. Add a test's credentials and secrets here. */
  readonly env: Record<string, string | undefined> = { ...toolEnvironment, HOME: join(this.dir, 'home') };
  readonly hosts: Host[] = [];
  readonly names = new Map<string, string>();

  private readonly keeper = execa(
    'unshare',
    ['--net', '--mount', 'bash', join(SANDBOX, 'keep.sh'), this.dir, CONTROLLER],
    { detached: true },
  );
  private readonly namespaces = new Map<string, { name: string; ready: Promise<unknown> }>();
  private readonly servers = new Set<Server>();

  static async create(): Promise<Network> {
    const network = new Network();
    await Promise.race([network.keeper, new Promise((ready) => network.keeper.stdout!.once('data', ready))]);
    return network;
  }

  /** The key that `ssh` offers here, and that every host accepts. */
  get publicKey(): string {
    return readFileSync(join(this.dir, 'id_ed25519.pub'), 'utf8').trim();
  }

  /** Runs a program inside the network, and throws if it fails. For `at`, first `await addAddress(...)`. */
  run(program: string, args: readonly string[] = [], options: RunOptions = {}): Running {
    const { cwd = this.dir, env, at, ...rest } = options;
    return execa('nsenter', [...this.enter(at), 'env', '-C', cwd, program, ...args], {
      ...rest,
      ...(rest.input === undefined && { stdin: 'ignore' }),
      env: { ...this.env, ...env },
      extendEnv: false,
      all: true,
      detached: true,
    });
  }

  /** Starts a server program, which `close` ends. `log()` is what it has printed so far. */
  start(program: string, args: readonly string[] = [], options: RunOptions = {}) {
    const running = this.run(program, args, { ...options, reject: false });
    let log = '';
    running.all!.on('data', (chunk) => (log += chunk));
    const stop = async (signal: NodeJS.Signals = 'SIGKILL'): Promise<Result> => {
      if (running.exitCode === null && running.signalCode === null) process.kill(-running.pid!, signal);
      return running;
    };
    return { exited: running as Promise<Result>, log: () => log, stop };
  }

  /** Makes an address exist, and gives the name of its namespace. `listen` and `addHost` do this themselves. */
  async addAddress(address: string): Promise<string> {
    if (!this.namespaces.has(address)) {
      const name = `n${this.namespaces.size}`;
      const script = `
        ip netns add ${name}
        ip link add ${name} master br0 up type veth peer name eth0 netns ${name}
        ip route add ${address} dev br0
        printf '%s\\n' 'link set lo up' 'link set eth0 up' 'address add ${address}/32 dev eth0' \\
          'route add default dev eth0' | ip -netns ${name} -batch -`;
      // One at a time: the first `ip netns add` sets up /run/netns.
      const ready = Promise.all([...this.namespaces.values()].map((other) => other.ready));
      this.namespaces.set(address, { name, ready: ready.then(() => this.run('sh', ['-ec', script])) });
    }
    const { name, ready } = this.namespaces.get(address)!;
    await ready;
    return name;
  }

  /** Makes a name resolve, for commands and on every host. */
  async addName(name: string, address: string): Promise<void> {
    this.names.set(name, address);
    appendFileSync(join(this.dir, 'etc-hosts'), `${address} ${name}\n`);
    await Promise.all(this.hosts.map((host) => host.run(`echo ${address} ${name} >>/etc/hosts`)));
  }

  /**
   * Binds a server of this process inside the network. A host may have the same address, and then also reaches
   * the server as localhost. After `server.close()`, call this again to bring it back.
   */
  async listen(server: Server, address: string, port: number): Promise<void> {
    const local = address === CONTROLLER || address.startsWith('127.');
    if (!local) await this.addAddress(address);
    const handle = await this.socket('listen', local ? address : '0.0.0.0', port, local ? undefined : address);
    this.servers.add(server);
    await new Promise<void>((listening) => server.listen(handle, listening));
  }

  /** A connection from this process to something inside the network. */
  connect(address: string, port: number): Promise<Socket> {
    return this.socket('connect', address, port) as Promise<Socket>;
  }

  /** `fetch`, into the network. It accepts any certificate. */
  fetch(url: string, init: RequestInit = {}): Promise<Response> {
    return fetch(url, { ...init, dispatcher: this.dispatcher });
  }

  readonly dispatcher = new Agent({
    connect: ({ hostname, port, protocol }, done) => {
      const secure = protocol === 'https:';
      this.connect(hostname, Number(port) || (secure ? 443 : 80)).then(
        (socket) => done(null, secure ? connectTls({ socket, rejectUnauthorized: false }) : socket),
        (error) => done(error, null),
      );
    },
  });

  /** Boots a throwaway Debian host. */
  async addHost(options: HostOptions): Promise<Host> {
    const host = await Host.create(this, options);
    this.hosts.push(host);
    return host;
  }

  async close(): Promise<void> {
    await this.dispatcher.destroy();
    for (const server of this.servers) {
      server.close();
      (server as { closeAllConnections?: () => void }).closeAllConnections?.();
    }
    this.keeper.stdin!.end();
    await this.keeper;
  }

  private enter(address?: string): string[] {
    const enter = ['--target', String(this.keeper.pid), '--mount', '--net'];
    if (address === undefined) return enter;
    const namespace = this.namespaces.get(address);
    if (!namespace) throw new Error(`Nothing has the address ${address}: call addAddress first`);
    return [...enter, 'nsenter', `--net=/run/netns/${namespace.name}`];
  }

  private socket(verb: string, address: string, port: number, at?: string): Promise<unknown> {
    const command = [process.execPath, join(SANDBOX, 'socket.mjs'), verb, address, String(port)];
    const child = spawn('nsenter', [...this.enter(at), ...command], {
      env: toolEnvironment,
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    });
    return new Promise((resolve, reject) => {
      let answer: { error?: { message: string }; handle?: unknown } = { error: { message: `Could not ${verb}` } };
      child.on('message', (message: object, handle) => {
        answer = { ...message, handle };
        if (verb === 'connect' && handle) resolve(handle);
      });
      // A listening socket is ours alone only once the child has gone.
      child.on('close', () =>
        answer.error ? reject(Object.assign(new Error(), answer.error)) : resolve(answer.handle),
      );
    });
  }
}

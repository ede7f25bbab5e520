import { rmSync } from 'node:fs';
import { clusters, Proxmox } from '../../stand-ins/proxmox';
import { Network, type RunOptions } from '../../support/network';
import { Project } from '../../support/terraform';

export const FILE = 'sites/lab/proxmox.yaml';

export const CLUSTER = `
cluster:
  gateway: 10.0.10.1
  storage_iso: local
  lxc_template: debian-13-standard_13.1-2_amd64.tar.zst
  templates: { pve41: 9041, pve42: 9042, pve44: 9044 }
defaults:
  vms: { node: pve41, storage: local-zfs }
  containers: { node: pve41, storage: local-zfs }
`.trimStart();

/** A site called `lab` on a stand-in cluster of three nodes. */
export class Lab {
  private constructor(
    readonly network: Network,
    readonly pve: Proxmox,
    readonly project: Project,
  ) {}

  static async create(guests: string, cluster = clusters.gpuLab) {
    const network = await Network.create();
    const pve = await new Proxmox(cluster).listen(network);
    Object.assign(network.env, pve.env());
    const project = new Project(network);
    project.write(FILE, CLUSTER + guests.trimStart());
    return new Lab(network, pve, project);
  }

  /** Runs a command on the site, whether or not it succeeds. */
  run(command: string, flags: string[] = [], options: RunOptions = {}) {
    return this.project.siteform([command, 'lab', ...flags], { ...options, reject: false });
  }

  up(...flags: string[]) {
    return this.project.siteform(['up', 'lab', '--yes', ...flags]);
  }

  async review(...flags: string[]) {
    const { exitCode, stdout, stderr } = await this.run('plan', ['--format', 'json', ...flags]);
    if (!stdout) throw new Error(stderr);
    return { exitCode, ...JSON.parse(stdout) };
  }

  edit(from: string | RegExp, to: string) {
    this.project.edit(FILE, from, to);
  }

  /** Runs a check with some edits in place, and undoes them. */
  async withEdits<T>(edits: [string | RegExp, string][], check: () => Promise<T>) {
    const before = this.project.read(FILE);
    for (const [from, to] of edits) this.edit(from, to);
    return check().finally(() => this.project.write(FILE, before));
  }

  lineOf(text: string) {
    return (
      this.project
        .read(FILE)
        .split('\n')
        .findIndex((line) => line.includes(text)) + 1
    );
  }

  /** Differs if a guest or one of its disks has been made anew. */
  identity(vmid: number) {
    return [
      this.pve.guest(vmid).serial,
      ...Object.values(this.pve.disks(vmid))
        .map(({ serial }) => serial)
        .sort((a, b) => a - b),
    ];
  }

  /** Runs a command that must fail with no write, and returns all that it said. */
  async refusal(command: 'up' | 'down', flags: string[] = [], options: RunOptions = {}) {
    this.pve.requests.length = 0;
    const consent = command === 'up' ? ['--yes'] : ['--confirm', 'lab'];
    const { exitCode, all } = await this.run(command, [...consent, ...flags], options);
    expect({ exitCode, writes: this.pve.writes(), all }).toMatchObject({ exitCode: 1, writes: [] });
    return all;
  }

  async expectSettled() {
    expect(await this.review()).toMatchObject({ exitCode: 0, changes: [] });
  }

  loseState() {
    for (const file of ['terraform.tfstate', 'terraform.tfstate.backup'])
      rmSync(this.project.path('sites/lab', file), { force: true });
  }

  async close() {
    this.pve.close();
    await this.network.close();
  }
}

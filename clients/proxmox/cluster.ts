import { ApiError, guestPath, type Params, type ProxmoxApi } from './api';
import type { LiveInterface, LiveNetwork } from './network';
import type * as live from './types';

interface PciEntry {
  readonly id: string;
  readonly class: string;
  readonly vendor: string;
  readonly device: string;
  readonly subsystem_vendor?: string;
  readonly subsystem_device?: string;
  readonly iommugroup: number;
  readonly device_name?: string;
  readonly mdev?: number;
}

/**
 * A read-only view of a cluster, which asks each question once.
 * Proxmox leaves out of its lists what the credentials may not see. Where it refuses outright, the answer is undefined.
 */
export class LiveCluster {
  private readonly answers = new Map<string, Promise<unknown>>();

  constructor(private readonly api: Pick<ProxmoxApi, 'get' | 'getWhole' | 'user' | 'endpoint'>) {}

  /** `user@realm`, or `user@realm!name` for a token. */
  get user(): string | undefined {
    return this.api.user;
  }

  get endpoint(): string {
    return this.api.endpoint;
  }

  get<T>(path: string, params?: Params): Promise<T> {
    const key = JSON.stringify([path, params]);
    if (!this.answers.has(key)) this.answers.set(key, this.api.get(path, params));
    return this.answers.get(key) as Promise<T>;
  }

  async getIfAllowed<T>(path: string, params?: Params): Promise<T | undefined> {
    try {
      return await this.get<T>(path, params);
    } catch (error) {
      if (error instanceof ApiError && error.status === 403) return undefined;
      throw error;
    }
  }

  async version(): Promise<{ major: number; minor: number }> {
    const { version } = await this.get<{ version: string }>('/version');
    const [major = 0, minor = 0] = version.split('.').map(Number);
    return { major, minor };
  }

  /** The privileges held on a path, each with whether it also holds below. */
  async privileges(path: string): Promise<Readonly<Record<string, number | undefined>>> {
    return (await this.get<Record<string, Record<string, number>>>('/access/permissions', { path }))[path] ?? {};
  }

  /** Whether any of the privileges is held. */
  async may(path: string, ...privileges: string[]): Promise<boolean> {
    const held = await this.privileges(path);
    return privileges.some((privilege) => privilege in held);
  }

  nodes(): Promise<readonly live.LiveNode[]> {
    return this.get('/nodes');
  }

  async onlineNodes(): Promise<string[]> {
    return (await this.nodes()).flatMap(({ node, status }) => (status === 'online' ? node : []));
  }

  async isOnline(node: string): Promise<boolean> {
    return (await this.onlineNodes()).includes(node);
  }

  /** With the templates, by rising VMID. */
  async guests(): Promise<live.LiveGuest[]> {
    const guests = await this.get<live.LiveGuest[]>('/cluster/resources', { type: 'vm' });
    return guests.toSorted((a, b) => a.vmid - b.vmid);
  }

  async guest(vmid: number): Promise<live.LiveGuest | undefined> {
    return (await this.guests()).find((guest) => guest.vmid === vmid);
  }

  config(guest: live.GuestRef): Promise<live.GuestConfig> {
    return this.get(`${guestPath(guest)}/config`);
  }

  /** Whether a running VM's guest agent is known not to answer. */
  async hasSilentAgent(vm: live.GuestRef): Promise<boolean> {
    try {
      await this.getIfAllowed(`${guestPath(vm)}/agent/network-get-interfaces`);
      return false;
    } catch (error) {
      if (error instanceof ApiError && error.status === 500) return true;
      throw error;
    }
  }

  /** Those that are enabled on the node. */
  storages(node: string): Promise<readonly live.LiveStorage[]> {
    return this.get(`/nodes/${node}/storage`, { enabled: true });
  }

  async storage(node: string, name: string): Promise<live.LiveStorage | undefined> {
    return (await this.storages(node)).find(({ storage }) => storage === name);
  }

  /** The volume ids of one content type. */
  async files(node: string, storage: string, content: string): Promise<string[] | undefined> {
    const files = await this.getIfAllowed<{ volid: string }[]>(`/nodes/${node}/storage/${storage}/content`, {
      content,
    });
    return files?.map(({ volid }) => volid);
  }

  /** Whether a container template is among those that the node offers, and may be downloaded and removed again. */
  async canFetch(node: string, volume: string): Promise<boolean> {
    const [storage, name] = volume.split(':vztmpl/');
    const held = await this.privileges(`/storage/${storage}`);
    if (!('Datastore.AllocateTemplate' in held && 'Datastore.Allocate' in held)) return false;
    return (await this.offeredTemplates(node)).includes(name ?? '');
  }

  /** By the node's own copy of the index, which it renews each night. */
  async offeredTemplates(node: string): Promise<string[]> {
    return (await this.get<{ template: string }[]>(`/nodes/${node}/aplinfo`)).map(({ template }) => template);
  }

  /** When a file was last changed, in seconds. */
  async writtenAt(node: string, volume: string): Promise<number | undefined> {
    const [storage, content = ''] = volume.split(/[:/]/);
    const path = `/nodes/${node}/storage/${storage}/content`;
    const files = await this.get<{ volid: string; ctime?: number }[]>(path, { content });
    return files.find(({ volid }) => volid === volume)?.ctime;
  }

  /** The cluster's own entries, as the node that answers understands them. */
  storageEntries(): Promise<readonly live.StorageEntry[]> {
    return this.get('/storage');
  }

  /** As it will be once any draft is applied. */
  async network(node: string): Promise<LiveNetwork> {
    const path = `/nodes/${node}/network`;
    if (!this.answers.has(path)) this.answers.set(path, this.api.getWhole(path));
    const { data, changes } = (await this.answers.get(path)) as { data: LiveInterface[]; changes?: string };
    return { node, interfaces: data, draft: changes || undefined };
  }

  /** With the VNets. */
  async bridges(node: string): Promise<string[]> {
    const bridges = await this.get<{ iface: string }[]>(`/nodes/${node}/network`, { type: 'any_bridge' });
    return bridges.map(({ iface }) => iface).sort();
  }

  async pci(node: string): Promise<live.PciFunction[] | undefined> {
    const entries = await this.getIfAllowed<PciEntry[]>(`/nodes/${node}/hardware/pci`, { 'pci-class-blacklist': '' });
    const pair = (vendor: string, device = ''): string => `${vendor}:${device}`.replaceAll('0x', '');
    return entries?.map((entry) => ({
      path: entry.id,
      id: pair(entry.vendor, entry.device),
      subsystemId: entry.subsystem_vendor && pair(entry.subsystem_vendor, entry.subsystem_device),
      iommuGroup: entry.iommugroup < 0 ? undefined : entry.iommugroup,
      kind: entry.class.slice(2, 4),
      name: entry.device_name,
      mdev: Boolean(entry.mdev),
    }));
  }

  /** `vendor:product` of each device. */
  async usb(node: string): Promise<string[] | undefined> {
    const devices = await this.getIfAllowed<{ vendid: string; prodid: string }[]>(`/nodes/${node}/hardware/usb`);
    return devices?.map(({ vendid, prodid }) => `${vendid}:${prodid}`);
  }

  mappings(kind: 'pci' | 'usb'): Promise<readonly live.LiveMapping[]> {
    return this.get(`/cluster/mapping/${kind}`);
  }

  backupJobs(): Promise<readonly live.LiveBackupJob[] | undefined> {
    return this.getIfAllowed('/cluster/backup');
  }

  /** The backup tasks that have ended on a node, the newest first. Without Sys.Audit there, only the caller's own. */
  backupRuns(node: string): Promise<readonly { id?: string; status: string; starttime: number }[]> {
    return this.get(`/nodes/${node}/tasks`, { typefilter: 'vzdump' });
  }

  /** The newest first. */
  async snapshots(guest: live.GuestRef): Promise<live.LiveSnapshot[]> {
    const all = await this.get<live.LiveSnapshot[]>(`${guestPath(guest)}/snapshot`);
    return all.filter(({ name }) => name !== 'current').sort((a, b) => b.snaptime - a.snaptime);
  }

  pools(): Promise<readonly live.LivePool[]> {
    return this.get('/pools');
  }
}

import type { Dispatcher } from 'undici';
import { agentFor, ApiError, send } from './http';

type Query = Readonly<Record<string, string>>;

interface Answer {
  readonly meta?: { readonly pagination?: { readonly next_page: number | null } };
  readonly error?: { readonly message: string };
  readonly [kind: string]: unknown;
}

/** A Hetzner Cloud project, by the provider's own variables. */
export class HetznerProject {
  private readonly lists = new Map<string, Promise<unknown[]>>();
  private readonly dispatcher: Dispatcher;

  constructor(private readonly env: NodeJS.ProcessEnv = process.env) {
    this.dispatcher = agentFor(env);
  }

  /** Every page of a collection such as `server_types`. It is asked for once. */
  list<T>(kind: string, query: Query = {}): Promise<T[]> {
    const key = JSON.stringify([kind, query]);
    if (!this.lists.has(key)) this.lists.set(key, this.fromPage(1, kind, query));
    return this.lists.get(key) as Promise<T[]>;
  }

  /** As it is now: `running`, `off`, `stopping` and so on. */
  async statusOf(server: number): Promise<string> {
    const answer = await this.call('GET', `servers/${server}`, 'server');
    return (answer.server as { status: string }).status;
  }

  /** Begins an action, and does not wait for it. */
  async act(server: number, action: 'shutdown' | 'poweroff' | 'poweron'): Promise<void> {
    await this.call('POST', `servers/${server}/actions/${action}`, 'action');
  }

  async pricing<T>(): Promise<T> {
    return (await this.call('GET', 'pricing', 'pricing')).pricing as T;
  }

  /** Begins to delete one of a collection. One that is gone already counts as deleted. */
  async delete(kind: string, id: number): Promise<void> {
    await this.call('DELETE', `${kind}/${id}`).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    });
  }

  private async fromPage(page: number, kind: string, query: Query): Promise<unknown[]> {
    const { meta, [kind]: items } = await this.call('GET', kind, kind, {
      ...query,
      page: String(page),
      per_page: '50',
    });
    const next = meta?.pagination?.next_page;
    return [...(items as unknown[]), ...(next ? await this.fromPage(next, kind, query) : [])];
  }

  /** It throws unless the answer has `key` or, without one, is a success. */
  private async call(
    method: 'GET' | 'POST' | 'DELETE',
    path: string,
    key?: string,
    query: Query = {},
  ): Promise<Answer> {
    const { HCLOUD_TOKEN: token } = this.env;
    const address = `${this.env.HCLOUD_ENDPOINT || 'https://api.hetzner.cloud/v1'}/${path}`;
    if (!token) throw new ApiError('there are no credentials for Hetzner: set HCLOUD_TOKEN', 401);
    if (!URL.canParse(address)) throw new ApiError('HCLOUD_ENDPOINT is not a URL');
    const url = new URL(address);
    url.search = new URLSearchParams(query).toString();

    const headers = { authorization: `Bearer ${token}` };
    const { status, reason, json } = await send(url, { method, headers, dispatcher: this.dispatcher });
    const answer = (json ?? {}) as Answer;
    if (status === 401) throw new ApiError('Hetzner does not accept HCLOUD_TOKEN', status);
    if (key ? answer[key] : status < 300) return answer;
    throw new ApiError(`Hetzner refused ${method} /${path}: ${status} ${answer.error?.message ?? reason}`, status);
  }
}

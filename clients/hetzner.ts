import type { Dispatcher } from 'undici';
import { agentFor, ApiError, send } from './http';

type Query = Readonly<Record<string, string>>;

interface Page {
  readonly meta?: { readonly pagination?: { readonly next_page: number | null } };
  readonly error?: { readonly message: string };
  readonly [kind: string]: unknown;
}

/** Reads a Hetzner Cloud project, by the provider's own variables. It asks each question once. */
export class HetznerProject {
  private readonly lists = new Map<string, Promise<unknown[]>>();
  private readonly dispatcher: Dispatcher;

  constructor(private readonly env: NodeJS.ProcessEnv = process.env) {
    this.dispatcher = agentFor(env);
  }

  /** Every page of a collection such as `server_types`. */
  list<T>(kind: string, query: Query = {}): Promise<T[]> {
    const key = JSON.stringify([kind, query]);
    if (!this.lists.has(key)) this.lists.set(key, this.fromPage(1, kind, query));
    return this.lists.get(key) as Promise<T[]>;
  }

  private async fromPage(page: number, kind: string, query: Query): Promise<unknown[]> {
    const { HCLOUD_TOKEN: token } = this.env;
    const address = `${this.env.HCLOUD_ENDPOINT || 'https://api.hetzner.cloud/v1'}/${kind}`;
    if (!token) throw new ApiError('there are no credentials for Hetzner: set HCLOUD_TOKEN', 401);
    if (!URL.canParse(address)) throw new ApiError('HCLOUD_ENDPOINT is not a URL');
    const url = new URL(`${address}?${new URLSearchParams({ ...query, page: String(page), per_page: '50' })}`);

    const headers = { authorization: `Bearer ${token}` };
    const { status, reason, json } = await send(url, { method: 'GET', headers, dispatcher: this.dispatcher });
    const { meta, error, [kind]: items } = (json ?? {}) as Page;
    if (status === 401) throw new ApiError('Hetzner does not accept HCLOUD_TOKEN', status);
    if (!Array.isArray(items)) {
      throw new ApiError(`Hetzner refused GET /${kind}: ${status} ${error?.message ?? reason}`, status);
    }
    const next = meta?.pagination?.next_page;
    return next ? [...items, ...(await this.fromPage(next, kind, query))] : items;
  }
}

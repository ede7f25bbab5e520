import { readFileSync } from 'node:fs';
import type { Dispatcher } from 'undici';
import * as z from 'zod';
import { agentFor, type Reply, send } from '../../clients/http';
import { SiteformError } from '../../lib/errors';

const eventSchema = z.object({
  pull_request: z.object({
    number: z.int(),
    base: z.object({ sha: z.hex() }),
    // A fork that has been deleted leaves no repository.
    head: z.object({ sha: z.hex(), repo: z.object({ full_name: z.string() }).nullable() }),
  }),
});

interface User {
  readonly id: number;
  readonly type?: string;
}

interface Comment {
  readonly id: number;
  readonly body: string;
  readonly user: User | null;
}

/** Marks the comment that siteform keeps. Forges do not show it. */
const MARKER = '<!-- siteform-plan -->';

function required(env: NodeJS.ProcessEnv, name: string): string {
  const value = env[name];
  if (!value) throw new SiteformError(`${name} is not set: this command runs in the workflow of a pull request`, 2);
  return value;
}

/** The pull request that a workflow runs for. GitHub, Forgejo and Gitea share these variables and this API. */
export class PullRequest {
  readonly baseCommit: string;
  readonly headCommit: string;
  readonly fromFork: boolean;
  private readonly number: number;
  private readonly api: string;
  private readonly issues: string;
  private readonly dispatcher: Dispatcher;

  constructor(private readonly env: NodeJS.ProcessEnv) {
    const event = eventSchema.safeParse(JSON.parse(readFileSync(required(env, 'GITHUB_EVENT_PATH'), 'utf8')));
    if (!event.success) throw new SiteformError('this run is not for a pull request');
    const { number, base, head } = event.data.pull_request;
    const repository = required(env, 'GITHUB_REPOSITORY');
    this.number = number;
    this.baseCommit = base.sha;
    this.headCommit = head.sha;
    this.fromFork = head.repo?.full_name !== repository;
    this.api = required(env, 'GITHUB_API_URL').replace(/\/$/, '');
    if (!URL.canParse(this.api)) throw new SiteformError('GITHUB_API_URL is not a URL');
    this.issues = `${this.api}/repos/${repository}/issues`;
    this.dispatcher = agentFor(env);
  }

  /** Rewrites siteform's comment. Where there is none yet, it writes one, unless `onlyUpdate` is set. */
  async comment(text: string, { onlyUpdate = false } = {}): Promise<void> {
    const body = { body: `${MARKER}\n${text}` };
    const own = await this.ownComment();
    if (own) await this.demand('PATCH', `${this.issues}/comments/${own.id}`, body);
    else if (!onlyUpdate) await this.demand('POST', `${this.issues}/${this.number}/comments`, body);
  }

  /** Anybody can type the marker, and the token could edit their comment, so the author counts too. */
  private async ownComment(): Promise<Comment | undefined> {
    const isOwn = await this.ownUserTest();
    let url: string | undefined = `${this.issues}/${this.number}/comments?per_page=100`;
    while (url?.startsWith(this.api)) {
      const response = await this.demand('GET', url);
      if (!Array.isArray(response.json)) throw new SiteformError(`${this.api} does not answer as a forge's API does`);
      const own = (response.json as Comment[]).find(({ body, user }) => body.startsWith(MARKER) && user && isOwn(user));
      if (own) return own;
      url = /<([^>]+)>; rel="next"/.exec(response.headers.get('link') ?? '')?.[1];
    }
    return undefined;
  }

  /** A workflow's own token may not ask who it is. It writes as a bot on GitHub, and with a negative id on Forgejo. */
  private async ownUserTest(): Promise<(user: User) => boolean> {
    const response = await this.request('GET', `${this.api}/user`);
    const me = response.status === 200 ? (response.json as User) : undefined;
    return (user) => (me ? user.id === me.id : user.type === 'Bot' || user.id < 0);
  }

  private async demand(method: Dispatcher.HttpMethod, url: string, body?: object): Promise<Reply> {
    const response = await this.request(method, url, body);
    if (response.status < 300) return response;
    const advice = [401, 403].includes(response.status)
      ? '. GITHUB_TOKEN must be allowed to write to pull requests'
      : '';
    throw new SiteformError(`cannot keep the comment: ${method} ${url} answered ${response.status}${advice}`);
  }

  private request(method: Dispatcher.HttpMethod, url: string, body?: object): Promise<Reply> {
    const headers = {
      Authorization: `token ${required(this.env, 'GITHUB_TOKEN')}`,
      'Content-Type': 'application/json',
      'User-Agent': 'siteform',
    };
    return send(new URL(url), {
      method,
      headers,
      body: JSON.stringify(body),
      dispatcher: this.dispatcher,
      timeoutS: 60,
    });
  }
}

import { type Dispatcher, fetch } from 'undici';
import { SiteformError } from '../lib/errors';

/** An API's refusal, or with no `status` the lack of any answer. Its message never holds a credential. */
export class ApiError extends SiteformError {
  constructor(
    message: string,
    readonly status?: number,
    /** Node's code for a failed connection, such as `ECONNREFUSED`. */
    readonly code?: string,
  ) {
    super(message);
  }

  get isUntrustedCertificate(): boolean {
    return /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(this.code ?? '');
  }
}

export interface Request {
  readonly method: Dispatcher.HttpMethod;
  readonly headers: Record<string, string>;
  readonly body?: string;
  readonly dispatcher?: Dispatcher;
  readonly timeoutS?: number;
}

export interface Reply {
  readonly status: number;
  /** The text of the status line, which is where Proxmox says what went wrong. */
  readonly reason: string;
  /** Absent if the body is not JSON. */
  readonly json?: unknown;
}

/** Throws only where no answer comes. It follows no redirect, which would carry the credentials elsewhere. */
export async function send(url: URL, { timeoutS = 30, ...options }: Request): Promise<Reply> {
  // The refusal by `fetch` would quote the header.
  if (Object.values(options.headers).some((value) => /[^ -~]/.test(value))) {
    throw new ApiError(`the credentials for ${url.origin} hold a line break or another odd character`, 401);
  }
  try {
    const reply = await fetch(url, { ...options, redirect: 'manual', signal: AbortSignal.timeout(timeoutS * 1000) });
    return { status: reply.status, reason: reply.statusText, json: parseJson(await reply.text()) };
  } catch (error) {
    const { name, message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    const reason = name === 'TimeoutError' ? `no answer in ${timeoutS} seconds` : message || code;
    throw new ApiError(`cannot reach ${url.origin}: ${reason}`, undefined, String(code));
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

import { ApiError, type ProxmoxApi } from '../../../clients/proxmox/api';
import { LiveCluster } from '../../../clients/proxmox/cluster';
import { SiteformError } from '../../../lib/errors';

const TOKEN_HELP = 'docs/getting-started.md, in the package, has the commands that make one.';

/** Makes sure that the host answers, is new enough, and shows the token anything at all. */
export async function connect(api: ProxmoxApi, env: NodeJS.ProcessEnv): Promise<LiveCluster> {
  if (!env.PROXMOX_VE_API_TOKEN && !env.PROXMOX_VE_AUTH_TICKET) {
    const why = env.PROXMOX_VE_PASSWORD ? ', as it sends only GET requests, and a login by password is a POST' : '';
    throw new SiteformError(`--discover needs an API token in PROXMOX_VE_API_TOKEN${why}.\n${TOKEN_HELP}`);
  }
  const live = new LiveCluster(api);
  const { major, minor } = await live.version().catch((error: unknown) => {
    if (!(error instanceof ApiError && error.isUntrustedCertificate)) throw error;
    throw new SiteformError(
      `${error.message}\nA new host signs its own certificate. Name its authority in SSL_CERT_FILE, or pass --insecure.`,
    );
  });
  const runs = `the host runs Proxmox ${major}.${minor}`;
  if (major > 9) throw new SiteformError(`${runs}, and siteform knows 8 and 9`);
  if (major < 8 || (major === 8 && minor < 4)) {
    throw new SiteformError(`${runs}, which cannot import a cloud image: upgrade it to 8.4 or later`);
  }

  const held = await live.get<Record<string, object>>('/access/permissions');
  if (Object.values(held).some((privileges) => Object.keys(privileges).length > 0)) return live;
  const [user, token] = live.user?.split('!') ?? [];
  const separation =
    `\nWith privilege separation, a token gets none of its user's. To turn that off, run on the host: ` +
    `pveum user token modify ${user} ${token} --privsep 0\nIf it is off, give \`${user}\` a role.`;
  throw new SiteformError(`\`${live.user}\` has no privileges, so Proxmox shows it nothing.${token ? separation : ''}`);
}

/** Ends a message about something that was not found, if Proxmox may have hidden it. */
export async function unlessHidden(
  live: LiveCluster,
  path: string,
  privilege: string,
  advice: string,
): Promise<string> {
  return (await live.may(path, privilege))
    ? advice
    : `\`${live.user}\` lacks ${privilege} on ${path}: add it to the role`;
}

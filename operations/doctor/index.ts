import { HetznerProject } from '../../clients/hetzner';
import { ApiError, ProxmoxApi } from '../../clients/proxmox/api';
import { LiveCluster } from '../../clients/proxmox/cluster';
import { type Diagnostic, toDiagnostics } from '../../config/diagnostics/diagnostic';
import type { Problem } from '../../config/diagnostics/rule';
import type { Site } from '../../config/model';
import { connectionsOf, type Guest, type Proxmox } from '../../config/proxmox/model';
import type { Place } from '../../config/yaml/tree';
import { SiteformError } from '../../lib/errors';
import { BAD_CREDENTIALS, NO_ANSWER, UNTRUSTED_CERTIFICATE } from './connection';
import { exampleKeysIn } from './example-key';
import { hetznerRules } from './hetzner';
import { hasWork } from './part';
import type { LiveRule } from './rule';
import { clusterRules } from './rules';

/** Holds a site against the live APIs of its platforms, and changes nothing. `remade` is given for a part of one. */
export async function examine(
  site: Site,
  env: NodeJS.ProcessEnv = process.env,
  remade?: readonly Guest[],
): Promise<Diagnostic[]> {
  const { proxmox, hetzner } = site;
  const connections = connectionsOf(proxmox).filter((each) => !remade || hasWork(each));
  const problems = await Promise.all([
    ...connections.map((connection) =>
      apply(clusterRules, placeOf(connection), () => ({
        site,
        proxmox: connection,
        remade,
        live: new LiveCluster(new ProxmoxApi(connection.cluster, env)),
      })),
    ),
    hetzner && apply(hetznerRules, hetzner.at, () => ({ site, hetzner, live: new HetznerProject(env) })),
  ]);
  return toDiagnostics(site.name, [...exampleKeysIn(site), ...problems.flatMap((found) => found ?? [])]);
}

function placeOf({ cluster, nodes }: Proxmox): Place {
  return (nodes.get(cluster.host ?? '') ?? cluster).at.get('endpoint');
}

/** A failed request ends only the rules that need its answer. */
async function apply<T>(rules: readonly LiveRule<T>[], at: Place, connect: () => T): Promise<Problem[]> {
  const problems: Problem[] = [];
  const note = (error: unknown): void => void problems.push(connectionProblem(error, at));
  const run = async (rule: LiveRule<T>, subject: T): Promise<void> => {
    for await (const finding of rule.check(subject)) problems.push({ ...finding, rule });
  };
  try {
    const subject = connect();
    await Promise.all(rules.map((rule) => run(rule, subject).catch(note)));
  } catch (error) {
    note(error);
  }
  return problems;
}

function connectionProblem(error: unknown, at: Place): Problem {
  if (!(error instanceof SiteformError)) throw error;
  const { message } = error;
  if (error instanceof ApiError && error.status === 401) {
    return { rule: BAD_CREDENTIALS, at, message, help: 'put valid credentials in the environment, or in `.env`' };
  }
  if (error instanceof ApiError && error.isUntrustedCertificate) {
    const help = 'name its authority in SSL_CERT_FILE, or set `cluster.insecure: true`';
    return { rule: UNTRUSTED_CERTIFICATE, at, message, help };
  }
  return { rule: NO_ANSWER, at, message, help: 'check the address, and that the API is up and can be reached' };
}

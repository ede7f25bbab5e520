import type { Flux } from '../config/flux/model';
import type { Variables } from './step';

/** The variables of the role `flux`, less those that say how to reach the cluster. */
export function fluxVariables(flux: Flux): Variables {
  return {
    flux_version: flux.version,
    flux_mirror: flux.mirror,
    flux_sha256: flux.sha256,
    flux_url: flux.url,
    flux_branch: flux.branch,
    flux_path: flux.path,
    flux_interval: flux.interval,
    flux_prune: flux.prune,
    flux_username: flux.username,
    flux_token_secret: flux.token,
    flux_ssh_key_secret: flux.sshKey,
    flux_known_hosts: flux.knownHosts,
    flux_sops_age_key_secret: flux.sopsAgeKey,
  };
}

export function fluxSecrets({ token, sshKey, sopsAgeKey }: Flux): string[] {
  return [token, sshKey, sopsAgeKey].filter((name) => name !== undefined);
}

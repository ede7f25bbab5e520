import type { TalosCluster } from './model';

/** The Terraform variable that siteform's own commands fill from `HCLOUD_TOKEN`. */
export const DEPLOY_TOKEN = 'hcloud_token';

/** The secret with which the control planes move their floating IP. */
export function floatingIpToken({ hcloudController }: TalosCluster): string {
  return hcloudController?.token?.secret ?? DEPLOY_TOKEN;
}

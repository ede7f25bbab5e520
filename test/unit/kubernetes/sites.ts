import { PUBLIC_KEY } from '../../support/sites';

export const K3S_ON_HETZNER = {
  'site.yaml': `ssh_keys: [${PUBLIC_KEY}]\nsecrets: { token: {} }`,
  'hetzner.yaml': `name_prefix: edge
network: { cidr: 10.0.0.0/16 }
firewall: { ssh_from: [203.0.113.7] }
pools:
  cp: { count: 1, server_type: cx23, location: nbg1, image: debian-13, subnet: 10.0.0.0/24 }
  burst: { autoscale: { max: 2 }, server_type: cax11, location: nbg1, image: debian-13, subnet: 10.0.2.0/24 }
load_balancers:
  api: { location: nbg1, ip: 10.0.0.100, public: true }
`,
  'k3s.yaml': `clusters:
  edge:
    version: v1.36.3+k3s1
    token: { secret: token }
    endpoint: { load_balancer: api }
    servers: { machines: [cp-*], taints: ["own:NoExecute"] }
    agents: { burst: { machines: [burst-*], labels: { example.org/burst: "yes" } } }
    hcloud_controller: { version: 1.35.0 }
    autoscaler: { version: 9.59.0 }
`,
};

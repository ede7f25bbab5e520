import { CLUSTER_FIREWALL, ownAddressTowards, readFirewall } from '../../../clients/proxmox/firewall';
import { admissionsOfGuest } from '../../../config/proxmox/admissions';
import { admitsAdmin } from '../../../config/proxmox/model';
import type { ClusterRule } from '../rule';

const firewallOpen: ClusterRule = {
  name: 'firewall-open',
  severity: 'warning',
  why: "Proxmox filters nothing while the cluster's switch is off, nor a node or guest whose own is off or whose policy is ACCEPT. Only `siteform up` turns them on.",
  async *check({ site, proxmox, live }) {
    const { firewall } = proxmox;
    const guests = firewall ? await live.guests() : [];
    // Before the first deploy there is nothing to guard.
    if (!firewall || !proxmox.guests.some(({ vmid }) => guests.some((guest) => guest.vmid === vmid))) return;
    const scopes = (await live.may('/', 'Sys.Audit')) ? [{ name: 'the nodes', path: CLUSTER_FIREWALL }] : [];
    for (const guest of proxmox.guests.filter((each) => admissionsOfGuest(each, site))) {
      const { node = '', type } = guests.find(({ vmid }) => vmid === guest.vmid) ?? {};
      if (await live.isOnline(node))
        scopes.push({ name: `\`${guest.name}\``, path: `/nodes/${node}/${type}/${guest.vmid}/firewall` });
    }
    for (const { name, path } of scopes) {
      const { isOn, isOpen } = await readFirewall(live, path);
      const { at } = firewall;
      if (!isOn) yield { at, message: `the firewall of ${name} is off`, help: `run \`siteform up ${site.name}\`` };
      if (isOpen)
        yield {
          at,
          message: `the firewall of ${name} admits everything`,
          help: 'set its input policy to DROP in Proxmox',
        };
    }
  },
};

const notAdmitted: ClusterRule = {
  name: 'not-admitted',
  severity: 'warning',
  why: '`admin_from` lists where the site is deployed from. `up` does not turn the firewall on from anywhere else.',
  async *check({ proxmox: { firewall }, live }) {
    const own = firewall && (await ownAddressTowards(live.endpoint));
    if (!own || admitsAdmin(firewall, own)) return;
    const message = `this computer reaches ${live.endpoint} from ${own}, which is not in \`admin_from\``;
    yield { at: firewall.at.get('admin_from'), message, help: 'add it, if you deploy from here' };
  },
};

export const firewallRules = [firewallOpen, notAdmitted];

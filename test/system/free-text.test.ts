import fc from 'fast-check';
import { clusters, Proxmox } from '../stand-ins/proxmox';
import { runPlaybook } from '../support/ansible';
import { describeAsRoot, Network } from '../support/network';
import { awkwardText, seeded } from '../support/properties';
import { Project } from '../support/terraform';

// The tools are slow to start, so one site holds all the cases.
const TEXTS = fc.sample(awkwardText, seeded(40));
const oneLine = (text: string) => text.replace(/[\n\u2028\u2029]/g, ' ');
const asPath = (text: string) => `/${oneLine(text).replaceAll(',', '')}x`;
const forEach = <T>(prefix: string, make: (text: string, index: number) => T) =>
  Object.fromEntries(TEXTS.map((text, index) => [`${prefix}${index}`, make(text, index)]));

describeAsRoot('any text in a free-text field', () => {
  let net: Network;
  let project: Project;
  const write = (site: string, files: Record<string, object>) => {
    for (const [stem, content] of Object.entries(files))
      project.write(`sites/${site}/${stem}.yaml`, JSON.stringify(content));
  };

  beforeAll(async () => {
    net = await Network.create();
    Object.assign(net.env, (await new Proxmox(clusters.gpuLab).listen(net)).env());
    project = new Project(net);
  });
  afterAll(() => net.close());

  test('reaches the provider as it was written', async () => {
    const place = { node: 'pve41', storage: 'local-zfs' };
    write('guests', {
      proxmox: {
        cluster: { templates: { pve41: 9041 }, lxc_template: 'local:vztmpl/a.tar.zst' },
        usb_mappings: forEach('usb', (text) => ({ node: 'pve41', id: '1234:5678', description: text })),
        vms: forEach('vm', (text, index) => ({
          ...place,
          vmid: 1000 + index,
          description: text,
          terraform: { smbios: { serial: text } },
        })),
        containers: forEach('ct', (text, index) => ({
          ...place,
          vmid: 2000 + index,
          mounts: { mp0: { path: asPath(text), size_gb: 1 } },
        })),
      },
    });
    const { resource_changes: changes } = (await project.plan('guests')).json;
    const planned = Object.fromEntries(changes.map(({ name, change }: any) => [name, change.after]));

    const note = 'Managed by siteform (siteform-guests).';
    expect(planned).toMatchObject({
      ...forEach('usb', (text) => ({ comment: `${text.trim()} ${note}` })),
      ...forEach('vm', (text, index) => ({
        description: `${text.trim()}\n\n${note} Made as VMID ${1000 + index}.`,
        smbios: [{ serial: text }],
      })),
      ...forEach('ct', (text) => ({ mount_point: [{ path: asPath(text) }] })),
    });
  });

  test("reaches a role's variables as it was written", async () => {
    const [sysctl, config] = [forEach('a.b', oneLine), forEach('setting', (text) => text)];
    write('services', {
      site: { ssh_keys: [net.publicKey], secrets: { token: {} } },
      proxmox: {
        vms: { one: { node: 'pve41', storage: 'ssd', vmid: 100, template: 9041, ip: '10.0.0.2/24', os: { sysctl } } },
      },
      k3s: {
        clusters: {
          home: { version: 'v1.36.3+k3s1', token: { secret: 'token' }, servers: { machines: ['one'] }, config },
        },
      },
      llamacpp: { build: 'b9222', servers: { chat: { machines: ['one'], model: { path: '/a/b.gguf' }, args: TEXTS } } },
    });
    await project.siteform(['synth', 'services']);

    const msg = '<{{ [guest_sysctl, k3s_config, llamacpp_servers[0].args] | to_json | b64encode }}>';
    const { output } = await runPlaybook(net, [{ hosts: 'one', gather_facts: false, tasks: [{ debug: { msg } }] }], {
      inventory: project.path('cdktf.out/stacks/services/inventory.json'),
    });
    const [seenSysctl, seenConfig, seenArgs] = JSON.parse(atob(/<([\w+/=]+)>/.exec(output)![1]!));
    expect(seenSysctl).toEqual(sysctl);
    expect(seenConfig).toMatchObject(config);
    expect(seenArgs.slice(-TEXTS.length)).toEqual(TEXTS);
  });
});

import { readdirSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { startSourceController } from '../../stand-ins/k3s/flux';
import { runPods } from '../../stand-ins/k3s/kubelet';
import { controlLoop } from '../../stand-ins/k3s/loop';
import { Mirror } from '../../stand-ins/k3s/mirror';
import { installed, serveCharts } from '../../stand-ins/talos/charts';
import { type PlaybookOptions, runPlaybook } from '../../support/ansible';
import { Kubernetes, schemaless } from '../../support/kubernetes';
import { describeAsRoot, Network } from '../../support/network';
import { S3 } from '../../support/s3';
import { Project } from '../../support/terraform';

const MIRROR = '192.0.2.20';
const CONTROLLER = 'hcloud-cloud-controller-manager';
const HOME = 'sites/proxmox-talos/talos.yaml';
const DEV = 'sites/hetzner-talos/talos.yaml';
const POOLS = '/apis/cilium.io/v2/ciliumloadbalancerippools';
const POLICIES = '/apis/cilium.io/v2alpha1/ciliuml2announcementpolicies';
const SYSTEM = '/api/v1/namespaces/kube-system';

describeAsRoot('the add-ons step, with real Helm against a real kube-apiserver', () => {
  let net: Network;
  let kube: Kubernetes;
  let project: Project;
  const loops: (() => Promise<void>)[] = [];

  /** The step under plain ansible-playbook, which spares a synthesis and a look at the state. */
  const play = async (site: string, { env, ...options }: Partial<PlaybookOptions> = {}) =>
    runPlaybook(net, 'talos-addons.yml', {
      inventory: JSON.parse((await project.siteform(['inventory', site])).stdout),
      extraVars: { talos_addons_wait_seconds: 120, flux_timeout: 120 },
      env: { SITEFORM_KUBECONFIG: kube.kubeconfigText(), ...env },
      ...options,
    });

  beforeAll(async () => {
    net = await Network.create();
    kube = await Kubernetes.start(net, { address: '192.168.8.21', workloads: true });
    await kube.loadCrds();
    await net.listen(new Mirror().server, MIRROR, 80);
    const repository = await serveCharts(net, MIRROR, [
      ['cilium', '1.18.1'],
      ['cilium', '1.19.4'],
      [CONTROLLER, '1.35.0'],
    ]);
    project = new Project(net, ['proxmox-talos', 'hetzner-talos']);
    project.write('tmp/.keep', '');
    net.env.TMPDIR = project.path('tmp');
    project.append(HOME, `      repository: ${repository}\n`);
    for (const version of ['1.19.4', '1.35.0']) {
      project.edit(DEV, `  version: ${version}`, `  version: ${version}\n      repository: ${repository}`);
    }

    const kubeconfig = { value: kube.kubeconfigText(), type: 'string', sensitive: true };
    const outputs = { kubeconfig_home: kubeconfig };
    const state = JSON.stringify({ version: 4, terraform_version: '1.5.0', serial: 1, lineage: 'test', outputs });
    project.write('sites/proxmox-talos/terraform.tfstate', state);
  });
  afterAll(async () => {
    await Promise.all(loops.map((stop) => stop()));
    await net.close();
  });

  test('it installs Cilium with the values for Talos, its pool and its policy', async () => {
    project.append(HOME, '      values: { hubble: { ui: { replicas: 2 } }, note: "{{ text }} ${text}" }\n');
    await project.siteform(['step', 'proxmox-talos', 'talos-addons-home']);

    expect(await installed(kube, 'cilium')).toMatchObject({
      version: '1.18.1',
      values: {
        kubeProxyReplacement: true,
        k8sServicePort: 7445,
        l2announcements: { enabled: true },
        hubble: { relay: { enabled: true }, ui: { enabled: true, replicas: 2 } },
        note: '{{ text }} ${text}',
      },
    });
    expect(await kube.list(POOLS)).toMatchObject([{ spec: { blocks: [{ cidr: '192.168.8.11/32' }] } }]);
    const [{ spec }] = await kube.list(POLICIES);
    expect(spec).toEqual({
      externalIPs: true,
      loadBalancerIPs: true,
      nodeSelector: { matchExpressions: [{ key: 'node-role.kubernetes.io/control-plane', operator: 'DoesNotExist' }] },
    });
  });

  test('a second run changes nothing', async () => {
    expect((await play('proxmox-talos')).changedTasks).toEqual([]);
    expect(await kube.list(`${SYSTEM}/secrets?labelSelector=owner=helm`)).toHaveLength(1);
  });

  test("the job for etcd's snapshots comes with its credentials, and goes when the site drops it", async () => {
    await kube.create(
      '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
      schemaless('serviceaccounts.talos.dev', 'ServiceAccount', 'Namespaced', ['v1alpha1']),
    );
    const before = project.read(HOME);
    project.write('sites/proxmox-talos/site.yaml', 'secrets: { s3_id: {}, s3_key: {} }');
    project.append(HOME, `    snapshots: { schedule: "@hourly", ${S3.SETTINGS} }\n`);
    const { output } = await play('proxmox-talos', { env: S3.SECRETS, args: ['-vvv', '--diff'] });
    const job = '/apis/batch/v1/namespaces/kube-system/cronjobs/siteform-etcd';
    expect((await kube.get(job)).spec).toMatchObject({ schedule: '@hourly', concurrencyPolicy: 'Forbid' });
    expect(atob((await kube.get(`${SYSTEM}/secrets/siteform-etcd-s3`)).data.AWS_SECRET_ACCESS_KEY)).toBe(
      'the-secret-key',
    );
    expect(output).not.toContain('the-secret-key');

    project.write(HOME, before);
    await play('proxmox-talos');
    expect([await kube.get(job), await kube.get(`${SYSTEM}/secrets/siteform-etcd-s3`)]).toEqual([undefined, undefined]);
  });

  test('the controller needs its token before anything changes', async () => {
    const { exitCode, output, changed } = await play('hetzner-talos', { reject: false });
    expect({ exitCode, changed }).toEqual({ exitCode: 2, changed: 0 });
    expect(output).toContain('HCLOUD_TOKEN is not set');
  });

  test('--check reports an upgrade and makes none', async () => {
    const { changedTasks } = await play('hetzner-talos', { check: true, env: { HCLOUD_TOKEN: 'marked-token' } });
    expect(changedTasks).toHaveLength(3);
    expect((await installed(kube, 'cilium')).version).toBe('1.18.1');
    expect(await kube.list(POOLS)).toHaveLength(1);
  });

  test('other settings upgrade Cilium, drop the pool, and add the controller and Flux', async () => {
    await kube.addNode('worker');
    const kubelet = async () => void (await runPods(kube, (node) => node === 'worker'));
    loops.push(
      controlLoop(kubelet),
      startSourceController(kube, () => true),
    );
    project.append(
      DEV,
      `    flux: { version: v2.9.4, mirror: "http://${MIRROR}/flux", url: "https://git.example.org/a.git" }\n`,
    );
    const { output } = await play('hetzner-talos', { env: { HCLOUD_TOKEN: 'marked-token' } });
    expect(output).not.toContain('marked-token');

    const cilium = await installed(kube, 'cilium');
    expect(cilium.version).toBe('1.19.4');
    expect(cilium.values).not.toHaveProperty('hubble');
    expect([...(await kube.list(POOLS)), ...(await kube.list(POLICIES))]).toEqual([]);
    expect((await installed(kube, CONTROLLER)).values.networking).toEqual({
      enabled: true,
      clusterCIDR: '10.42.0.0/16',
    });
    expect((await kube.get(`${SYSTEM}/secrets/hcloud`)).data).toEqual({
      token: btoa('marked-token'),
      network: btoa('dev'),
    });
    expect(await kube.list('/apis/source.toolkit.fluxcd.io/v1/gitrepositories')).toMatchObject([
      { spec: { url: 'https://git.example.org/a.git' } },
    ]);
  });

  test('it takes up a release whose Helm was killed, and fails if that never rolls out', async () => {
    const path = `${SYSTEM}/secrets/sh.helm.release.v1.cilium.v2`;
    const release = JSON.parse(gunzipSync(Buffer.from(atob((await kube.get(path)).data.release), 'base64')).toString());
    release.info.status = 'pending-upgrade';
    const data = { release: btoa(gzipSync(JSON.stringify(release)).toString('base64')) };
    await kube.patch(path, { data, metadata: { labels: { status: 'pending-upgrade' } } });
    await kube.addNode('without-a-kubelet');

    const { exitCode, output, changedTasks } = await play('proxmox-talos', {
      extraVars: { talos_addons_wait_seconds: 5 },
      reject: false,
    });
    expect(changedTasks).toEqual([expect.stringContaining('Have each release')]);
    expect((await installed(kube, 'cilium')).version).toBe('1.18.1');
    expect(exitCode).not.toBe(0);
    expect(output).toContain('timed out waiting');
  });

  test('no kubeconfig is left behind', () => {
    expect(readdirSync(project.path('tmp')).filter((name) => name.startsWith('kubeconfig'))).toEqual([]);
  });
});

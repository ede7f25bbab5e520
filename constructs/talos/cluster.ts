import { DataResource, Fn } from 'cdktf';
import { Construct } from 'constructs';
import { IMPORTED } from '../../config/talos/key-names';
import { ClusterKubeconfig } from '../../providers/generated/talos/cluster-kubeconfig';
import { DataTalosClientConfiguration } from '../../providers/generated/talos/data-talos-client-configuration';
import { MachineBootstrap } from '../../providers/generated/talos/machine-bootstrap';
import { MachineSecrets } from '../../providers/generated/talos/machine-secrets';
import { addressOf, dependOn, named, renamedFrom } from '../terraform';
import { asUserData, configure } from './configuration';
import { TalosNode } from './node';
import type { TalosClusterProps } from './props';

const ARE_IMPORTED = {
  condition: `\${contains(["v1.2", "${IMPORTED}"], self.talos_version)}`,
  errorMessage:
    'The keys of this cluster are in a file, and not yet in the state. Run `siteform up` once, or import them.',
};

/**
 * A Talos cluster on machines that you provide, on any platform. The construct's id is the cluster's name.
 * It needs a `TalosProvider` in the stack, and reads nothing from a node or the factory during a plan.
 */
export class TalosCluster extends Construct {
  readonly secrets: MachineSecrets;
  readonly bootstrap: MachineBootstrap;
  /** By name. */
  readonly nodes: ReadonlyMap<string, TalosNode>;
  /** The Hetzner user data of each template, by its name. It is sensitive. */
  readonly userData: ReadonlyMap<string, string>;
  /** The text of the files for kubectl and talosctl. Both are sensitive. */
  readonly kubeconfig: string;
  readonly talosconfig: string;

  constructor(scope: Construct, name: string, props: TalosClusterProps) {
    super(scope, name);
    this.secrets = new MachineSecrets(this, 'secrets', {
      talosVersion: props.configVersion,
      // A lower version would replace every key of the cluster.
      lifecycle: { ignoreChanges: ['talos_version'], ...(props.importsKeys && { postcondition: [ARE_IMPORTED] }) },
    });
    renamedFrom(named(this.secrets, name), props.renamedFrom);
    const { clientConfiguration } = this.secrets;

    const nodeScope = new Construct(this, 'nodes');
    const cluster = { ...props, name, secrets: this.secrets };
    const nodes = props.nodes.map((node) => new TalosNode(nodeScope, node, cluster));
    this.userData = new Map(
      props.templates?.map((each) => [
        each.name,
        asUserData(configure(new Construct(nodeScope, each.name), { ...each, role: 'worker' }, cluster)),
      ]),
    );
    this.nodes = new Map(nodes.map((node) => [node.props.name, node]));
    const controlPlanes = nodes.filter((node) => node.props.role === 'controlplane');
    const [first] = controlPlanes;
    if (!first) throw new Error(`The Talos cluster ${name} needs a node with the role "controlplane".`);
    const target = { clientConfiguration, nodeAttribute: first.address, endpoint: first.endpoint };
    const configured = controlPlanes.map(({ apply }) => apply);

    // Nothing may replace this: it would call a running etcd until it times out, or found a second cluster.
    this.bootstrap = new MachineBootstrap(this, 'bootstrap', {
      ...target,
      lifecycle: { ignoreChanges: ['node', 'endpoint'] },
    });
    dependOn(named(this.bootstrap, name), ...configured);
    renamedFrom(this.bootstrap, props.renamedFrom);
    // A worker's API needs a certificate from a running control plane.
    for (const worker of nodes.filter((node) => node.props.role === 'worker')) dependOn(worker.apply, this.bootstrap);

    // The provider fetches a kubeconfig once, with the name and endpoint of that day. So a rename does not move it.
    const url = named(new DataResource(this, 'url', { input: { url: props.url } }), `talos-url-${name}`);
    const kubeconfig = new ClusterKubeconfig(this, 'kubeconfig', {
      ...target,
      lifecycle: { replaceTriggeredBy: [addressOf(url)] },
    });
    dependOn(named(kubeconfig, name), this.bootstrap, ...configured);
    const { clientUrl = props.url } = props;
    this.kubeconfig =
      clientUrl === props.url ? kubeconfig.kubeconfigRaw : Fn.replace(kubeconfig.kubeconfigRaw, props.url, clientUrl);

    const talosconfig = new DataTalosClientConfiguration(this, 'talosconfig', {
      clusterName: name,
      clientConfiguration,
      endpoints: [...(props.talosEndpoints ?? controlPlanes.map(({ endpoint }) => endpoint))],
      // One node, so that a command without --nodes cannot reboot or reset them all.
      nodes: [first.address],
    });
    this.talosconfig = named(talosconfig, name).talosConfig;
  }
}

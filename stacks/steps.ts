import { NullProvider } from '@cdktf/provider-null/lib/provider';
import { Resource as NullResource } from '@cdktf/provider-null/lib/resource';
import { TerraformDataSource, TerraformLocal, TerraformOutput, TerraformResource, type TerraformStack } from 'cdktf';
import { addCustomSynthesis } from 'cdktf/lib/synthesize/synthesizer';
import { Construct } from 'constructs';
import { matches } from '../config/machines/selection';
import type { Site } from '../config/model';
import { addressOf, dependOn, literal, named, RawBlock, renamedFrom } from '../constructs/terraform';
import { canonicalJson, digest } from '../lib/digest';
import { lookUp, mapRecord } from '../lib/records';
import { manifestOf } from '../steps/inventory';
import { type PlannedStep, planSteps, sshHostsOf, type StepPlan } from '../steps/plan';
import { Playbooks } from '../steps/playbooks';
import { namesOn, routeTo } from '../steps/routes';
import { lateAddressesIn, type MachineValues } from '../steps/runner/late';
import type { Leaver } from '../steps/runner/manifest';
import { RUNNER, writeInventory, writeRunner } from '../steps/stack-files';
import type { Removal } from '../steps/step';
import type { DeployedMachines } from './deployed';
import { stackDir } from './paths';

type Element = TerraformResource | TerraformDataSource;

/** A site's steps, placed among the resources that the stack already has, and its inventory beside the stack. */
export class Steps extends Construct {
  private readonly others: Element[];
  private readonly instances = new Map<string, TerraformResource>();
  /** Read only for a site that has a step. */
  private playbooks?: Playbooks;
  /** For each step: what those that follow it wait for, and the machines of which it is told. */
  private readonly placed = new Map<string, { end: TerraformResource; told: string[] }>();

  constructor(
    private readonly stack: TerraformStack,
    private readonly site: Site,
    private readonly machines: DeployedMachines,
    plan: StepPlan = planSteps(site),
  ) {
    super(stack, 'steps');
    this.others = stack.node.findAll().filter(isElement);
    const manifest = manifestOf(site, plan);
    const steps = site.settings.steps ? plan.steps.filter(({ manual }) => !manual) : [];
    const removals = site.settings.steps ? plan.removals : [];

    if (steps.length > 0) new NullProvider(this, 'null');
    const watchers = removals.map((removal) => ({ undoes: removal.undoes, resource: this.addRemoval(removal) }));
    for (const step of steps) {
      const undoing = watchers.filter(({ undoes }) => undoes.some((pattern) => matches(pattern, step.name)));
      dependOn(this.addStep(step), ...undoing.map(({ resource }) => resource));
    }
    if (this.instances.size > 0) {
      const value = Object.fromEntries([...this.instances].map(([name, instance]) => [name, idOf(instance)]));
      const description = 'For each machine that steps log in to, an id that is new when the machine is';
      named(new TerraformOutput(this, 'instances', { description, value }), 'instances');
    }

    addCustomSynthesis(this, {
      onSynthesize: () => {
        writeInventory(stackDir(stack), site, manifest);
        if (steps.length + removals.length > 0) writeRunner(stackDir(stack), site, manifest);
      },
    });
  }

  private addStep(step: PlannedStep): TerraformResource {
    const { name, after, afterMachines = [], beforeMachines = [], beforeResources = [], afterResources = [] } = step;
    const played = step.local ? [] : Object.keys(step.hosts).filter((host) => this.machines.has(host));
    const inVariables = lateAddressesIn([step.hosts, step.variables]);
    const earlier = after.map((other) => lookUp(this.placed, other));
    const reached = sshHostsOf(this.site, step);
    const told = [...new Set([...reached, ...inVariables, ...earlier.flatMap((other) => other.told)])];

    const work = named(
      new NullResource(this, `step-${name}`, {
        triggers: {
          playbook: step.playbook,
          roles: (this.playbooks ??= new Playbooks()).digestOf(step),
          variables: digest([step.hosts, step.variables, mapRecord(step.groups, (members) => members.toSorted())]),
          ...keyed('secret', step.secrets, (secret) => String(this.site.settings.secrets.get(secret)?.revision ?? 1)),
          ...keyed('machine', [...played, ...afterMachines], (machine) => idOf(this.resourceOf(machine))),
          ...keyed('address', inVariables, (machine) => lookUp(this.machines, machine).address ?? ''),
        },
      }),
      `step-${name}`,
    );
    dependOn(work, ...earlier.map(({ end }) => end));
    work.dependsOn = [...(work.dependsOn ?? []), ...this.matching(afterResources).map(elementAddress)];
    const values = { machines: this.valuesOf(told), outputs: mapRecord(step.outputs, (output) => this.output(output)) };
    const local = `local.${named(new TerraformLocal(this, `values-${name}`, values), `step-${name}`).friendlyUniqueId}`;
    provision(work, 'step', name, `merge(${local}, { id = self.id })`);

    // Terraform puts a resource into the state before its provisioner has run. So if a deploy is killed during a step,
    // the step may count as done. This second resource then is still missing, and runs it. Otherwise it does nothing.
    const end = this.data(`step-${name}-finished`, { triggers_replace: idOf(work) });
    provision(end, 'step', name, `merge(${local}, { id = ${addressOf(work)}.id })`);

    renamedFrom(work, step.renamedFrom && `step-${step.renamedFrom}`);
    renamedFrom(end, step.renamedFrom && `step-${step.renamedFrom}-finished`);

    for (const waiting of [...beforeMachines.map((each) => this.resourceOf(each)), ...this.matching(beforeResources)]) {
      waiting.dependsOn = [...new Set([...(waiting.dependsOn ?? []), addressOf(end)])];
    }
    this.placed.set(name, { end, told });
    return work;
  }

  /** A destroy-time provisioner runs for a key dropped from `for_each`, and can read only what the state holds. */
  private addRemoval({ name, machines, hosts, when }: Removal): TerraformResource {
    const watched = mapRecord(machines, (variables, machine) => {
      const leaver: Leaver = { name: machine, route: routeTo(this.site, machine), variables, hosts: hosts.toSorted() };
      const reached = [machine, ...hosts].flatMap((host) => namesOn(routeTo(this.site, host)));
      return {
        leaver: literal(canonicalJson(leaver)),
        machines: this.valuesOf([...reached, ...lateAddressesIn(variables)]),
        id: idOf(this.resourceOf(machine)),
      };
    });
    const resource = this.data(`removal-${name}`, {
      input: '${each.value}',
      triggers_replace: when === 'destroyed' ? '${each.value.id}' : undefined,
    });
    // As an expression, because CDKTF would drop an empty map.
    resource.addOverride('for_each', Object.keys(watched).length > 0 ? watched : '${{}}');
    provision(resource, 'removal', name, 'self.input');

    for (const machine of when === 'destroyed' ? Object.keys(machines) : []) {
      const former = this.site.machines.get(machine)?.renamedFrom;
      const [from, to] = [former, machine].map((key) => `${addressOf(resource)}["${key}"]`);
      if (former) new RawBlock(resource, `moved-${machine}`, { moved: [{ from, to }] });
    }
    return resource;
  }

  /** What Terraform knows of the machines among these hosts. */
  private valuesOf(hosts: readonly string[]): Record<string, MachineValues> {
    const machines = [...new Set(hosts)].filter((host) => this.machines.has(host)).sort();
    return Object.fromEntries(
      machines.map((name) => [
        name,
        { address: this.machines.get(name)?.address, instance: idOf(this.instance(name)) },
      ]),
    );
  }

  /** A resource that is replaced with a machine. A guest's own id will not do: that is its VMID. */
  private instance(machine: string): TerraformResource {
    let instance = this.instances.get(machine);
    if (!instance) {
      instance = this.data(`instance-${machine}`, { triggers_replace: idOf(this.resourceOf(machine)) });
      const former = this.site.machines.get(machine)?.renamedFrom;
      renamedFrom(instance, former && `instance-${former}`);
      this.instances.set(machine, instance);
    }
    return instance;
  }

  private data(name: string, settings: Record<string, string | undefined>): TerraformResource {
    const resource = named(new TerraformResource(this, name, { terraformResourceType: 'terraform_data' }), name);
    for (const [key, value] of Object.entries(settings)) if (value) resource.addOverride(key, value);
    return resource;
  }

  private resourceOf(machine: string): TerraformResource {
    return lookUp(this.machines, machine).resource;
  }

  private matching(patterns: readonly string[]): Element[] {
    return this.others.filter((other) => patterns.some((pattern) => matches(pattern, elementAddress(other))));
  }

  private output(name: string): unknown {
    const outputs = this.stack.node.findAll().filter((each) => TerraformOutput.isTerraformOutput(each));
    return lookUp(new Map(outputs.map((output) => [output.friendlyUniqueId, output])), name).value;
  }
}

/** `values` is an expression. */
function provision(resource: TerraformResource, verb: 'step' | 'removal', name: string, values: string): void {
  // If a provisioner is given anything sensitive, Terraform hides all that it prints. It never prints this itself.
  const environment = { SITEFORM_VALUES: `\${nonsensitive(sensitive(jsonencode(${values})))}` };
  const when = verb === 'removal' ? 'destroy' : undefined;
  resource.provisioners = [{ type: 'local-exec', interpreter: [...RUNNER, verb], command: name, environment, when }];
}

function keyed(kind: string, names: readonly string[] = [], valueOf: (name: string) => string): Record<string, string> {
  return Object.fromEntries(names.map((name) => [`${kind} ${name}`, valueOf(name)]));
}

function idOf(resource: TerraformResource): string {
  return resource.getStringAttribute('id');
}

function isElement(construct: unknown): construct is Element {
  return TerraformResource.isTerraformResource(construct) || TerraformDataSource.isTerraformDataSource(construct);
}

function elementAddress(element: Element): string {
  const prefix = TerraformDataSource.isTerraformDataSource(element) ? 'data.' : '';
  return `${prefix}${element.terraformResourceType}.${element.friendlyUniqueId}`;
}

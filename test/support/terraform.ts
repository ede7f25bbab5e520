import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Network, Result, RunOptions, Running } from './network';
import { ROOT } from './tools';

export type Engine = 'tofu' | 'terraform';
type Options = Omit<RunOptions, 'cwd'> & { readonly engine?: Engine };

export interface Plan {
  /** What `show -json` prints. */
  readonly json: any;
  /** For each resource that would change, by address: `create`, `update`, `delete`, `delete+create`... */
  readonly changes: Record<string, string>;
}

/**
 * A user's repository in a scratch folder, driven through the built command line inside a network.
 * Its commands throw if they fail, unless `reject` is false.
 */
export class Project {
  readonly dir: string;

  /** `examples` are copied from the project's own sites/. Write any other site with `write`. */
  constructor(
    readonly network: Network,
    examples: readonly string[] = [],
  ) {
    this.dir = mkdtempSync(join(network.dir, 'project-'));
    mkdirSync(this.path('sites'));
    mkdirSync(this.path('node_modules'));
    symlinkSync(ROOT, this.path('node_modules/siteform'));
    const app = 'node node_modules/siteform/dist/main.js';
    this.write(
      'cdktf.json',
      JSON.stringify({ language: 'typescript', app, projectId: 'test', sendCrashReports: false }),
    );
    for (const site of examples) {
      cpSync(join(ROOT, 'sites', site), this.path('sites', site), {
        recursive: true,
        filter: (source) => !/terraform\.tfstate|known_hosts/.test(source),
      });
    }
  }

  path(...parts: string[]): string {
    return join(this.dir, ...parts);
  }

  read(file: string): string {
    return readFileSync(this.path(file), 'utf8');
  }

  write(file: string, text: string): void {
    mkdirSync(dirname(this.path(file)), { recursive: true });
    writeFileSync(this.path(file), text);
  }

  append(file: string, text: string): void {
    this.write(file, (existsSync(this.path(file)) ? this.read(file) : '') + text);
  }

  /** Replaces text in a file, and throws if that changes nothing. */
  edit(file: string, from: string | RegExp, to: string): void {
    const edited = this.read(file).replace(from, () => to);
    if (edited === this.read(file)) throw new Error(`${file} does not hold ${from}`);
    this.write(file, edited);
  }

  siteform(args: readonly string[], options: Options = {}): Running {
    return this.run('node', [join(ROOT, 'dist/siteform.js'), ...args], this.dir, options);
  }

  /** The real `cdktf deploy`. It costs several seconds more than `apply`. */
  deploy(site: string, options: Options = {}): Running {
    return this.cdktf('deploy', site, options);
  }

  /** The real `cdktf destroy`. */
  destroy(site: string, options: Options = {}): Running {
    return this.cdktf('destroy', site, options);
  }

  /** Runs the engine in a site's synthesized folder. */
  engine(site: string, args: readonly string[], options: Options = {}): Running {
    return this.run(options.engine ?? 'tofu', args, this.path('cdktf.out/stacks', site), options);
  }

  /** Synthesizes and initializes. */
  async prepare(site: string, options: Options = {}, initArgs: readonly string[] = []): Promise<void> {
    await this.siteform(['synth', site], { ...options, reject: true });
    await this.engine(site, ['init', '-input=false', ...initArgs], { ...options, reject: true });
  }

  /** What `cdktf deploy` does, without its command line. */
  async apply(site: string, options: Options = {}): Promise<Result> {
    await this.prepare(site, options);
    return this.engine(site, ['apply', '-auto-approve', '-input=false', '-no-color'], options);
  }

  /** Validates with both engines. */
  async validate(site: string): Promise<void> {
    await this.siteform(['synth', site]);
    for (const engine of ['terraform', 'tofu'] as const) {
      await this.engine(site, ['init', '-input=false', '-backend=false'], { engine });
      await this.engine(site, ['validate', '-no-color'], { engine });
    }
  }

  async plan(site: string, options: Options = {}): Promise<Plan> {
    await this.prepare(site, options);
    await this.engine(site, ['plan', '-input=false', '-no-color', '-out=test.tfplan'], options);
    const json = JSON.parse((await this.engine(site, ['show', '-json', 'test.tfplan'], options)).stdout);
    const changes = (json.resource_changes ?? [])
      .map(({ address, change }: any) => [address, change.actions.join('+')])
      .filter(([, actions]: string[]) => actions !== 'no-op' && actions !== 'read');
    return { json, changes: Object.fromEntries(changes) };
  }

  /** The values of the outputs, by name. */
  async outputs(site: string, options: Options = {}): Promise<Record<string, any>> {
    const outputs: object = JSON.parse((await this.engine(site, ['output', '-json'], options)).stdout);
    return Object.fromEntries(Object.entries(outputs).map(([name, { value }]) => [name, value]));
  }

  /** The addresses in the state. */
  async resources(site: string, options: Options = {}): Promise<string[]> {
    return (await this.engine(site, ['state', 'list'], options)).stdout.split('\n').filter(Boolean);
  }

  private cdktf(verb: string, site: string, options: Options): Running {
    // With CI set, it draws no spinner.
    const env = { CI: 'true', ...options.env };
    return this.run('cdktf', [verb, site, '--auto-approve', '--skip-provider-lock'], this.dir, { ...options, env });
  }

  private run(program: string, args: readonly string[], cwd: string, options: Options): Running {
    const { engine = 'tofu', env, ...rest } = options;
    return this.network.run(program, args, { ...rest, cwd, env: { TERRAFORM_BINARY_NAME: engine, ...env } });
  }
}

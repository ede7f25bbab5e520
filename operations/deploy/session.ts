import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Engine, type SavedPlan } from '../../clients/engine/engine';
import { engineName } from '../../clients/programs';
import { Redactor } from '../../clients/secrets';
import type { Site } from '../../config/model';
import { VOUCHED_VMIDS } from '../../config/proxmox/spec/guest';
import { stackFile, synthesize } from '../../stacks/synth';
import { guardState } from '../state/guard';
import { type Command, requireNeeds } from './needs';

export interface SessionOptions {
  /** The folder that stacks are written to. */
  readonly out: string;
  /** Whether the command will ask the site's clusters for their health. */
  readonly verify?: boolean;
}

/** One command's work on one site: its stack, written and initialized, and a private folder for its plans. */
export class Session {
  readonly engine: Engine;
  readonly redactor: Redactor;
  /** Only its owner can read it, and it goes when the session ends. */
  readonly scratch = mkdtempSync(join(tmpdir(), 'siteform-'));
  private plans = 0;

  private constructor(
    readonly site: Site,
    dir: string,
  ) {
    this.redactor = Redactor.forSite(site);
    this.engine = new Engine(engineName(), dir, this.redactor);
  }

  static async run<T>(
    site: Site,
    command: Command,
    options: SessionOptions,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    synthesize([{ name: site.name, site, diagnostics: [] }], options.out);
    const file = resolve(stackFile(options.out, site.name));
    const variables = Object.entries<object>(JSON.parse(readFileSync(file, 'utf8')).variable ?? {});
    const required = variables.filter(([, variable]) => !('default' in variable)).map(([name]) => name);
    requireNeeds(site, command, required, options.verify ?? false);
    await guardState(site, { outDir: options.out, engine: engineName(), writes: command !== 'plan' });

    const session = new Session(site, dirname(file));
    try {
      await session.engine.init();
      return await work(session);
    } finally {
      rmSync(session.scratch, { recursive: true, force: true });
    }
  }

  /** `vouched` are the guests for which Terraform's own guards are lifted, because the caller has seen to them. */
  plan(vouched: readonly number[], ...flags: string[]): Promise<SavedPlan> {
    const variables = vouched.length > 0 ? [`-var=${VOUCHED_VMIDS}=${JSON.stringify(vouched)}`] : [];
    return this.engine.plan(join(this.scratch, `${this.plans++}.tfplan`), [...variables, ...flags]);
  }
}

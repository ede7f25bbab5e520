import { type Command, InvalidArgumentError } from 'commander';
import { join } from 'node:path';
import { loadSite, secretsIn } from '../../config/load';
import { SiteformError } from '../../lib/errors';
import { shownPath } from '../../lib/shown-path';
import { count } from '../../lib/wording';
import { enterFolder } from '../open-site';
import { printDiagnostics } from '../output';
import { sitesDirOf } from '../sites';

type Range = readonly [from: number, to: number];

interface Options {
  readonly endpoint?: string;
  readonly insecure?: boolean;
  readonly vmid?: Range[];
  readonly pool?: string[];
  readonly tag?: string[];
}

function names(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',')];
}

function ranges(text: string, earlier: Range[] = []): Range[] {
  const given = text.split(',').map((item): Range => {
    const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(item) ?? [];
    if (!(Number(from) <= Number(to))) throw new InvalidArgumentError('Write VMIDs such as 100,200-299.');
    return [Number(from), Number(to)];
  });
  return [...earlier, ...given];
}

export function addImport(program: Command): void {
  program
    .command('import')
    .description('write a site that adopts the guests of a running Proxmox cluster')
    .argument('<site>', 'the name of the new site')
    .option('--endpoint <url>', "the API's address (default: $PROXMOX_VE_ENDPOINT)")
    .option('--insecure', "accept the API's certificate unverified")
    .option('--vmid <ids>', 'only these VMIDs, such as 100,200-299', ranges)
    .option('--pool <names>', 'only the guests in these pools', names)
    .option('--tag <tags>', 'only the guests with one of these tags', names)
    .action(async (name: string, { vmid: vmids, pool: pools, tag: tags, ...connection }: Options) => {
      const { ApiError, ProxmoxApi } = await import('../../clients/proxmox/api');
      const { importSite } = await import('../../operations/import');
      await enterFolder(secretsIn(join(sitesDirOf(program), name)));
      const api = new ProxmoxApi(connection);
      const { dir, guests, notes } = await importSite(api, sitesDirOf(program), name, { vmids, pools, tags }).catch(
        (error: unknown) => {
          if (!(error instanceof ApiError && error.isUntrustedCertificate)) throw error;
          throw new SiteformError(`${error.message}\nName its authority in SSL_CERT_FILE, or pass --insecure.`);
        },
      );

      for (const guest of guests.filter((each) => each.notes.length > 0)) {
        console.log([`${guest.name} (${guest.vmid})`, ...guest.notes].join('\n  '));
      }
      for (const note of notes) console.log(note);
      console.log(
        `\nWrote ${shownPath(dir)}, with ${count(guests.length, 'guest')}. Nothing on the cluster was changed.`,
      );

      const { site, diagnostics } = loadSite(dir);
      printDiagnostics(diagnostics);
      if (!site) throw new SiteformError(`the site \`${name}\` has errors, which are for you to correct`);
      console.log(`Read it, and then adopt them with: siteform up ${name}`);
    });
}

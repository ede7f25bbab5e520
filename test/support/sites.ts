import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { renderDiagnostics } from '../../config/diagnostics/render';
import { loadSite } from '../../config/load';
import { packageRoot } from '../../lib/package-root';

export type Files = Record<string, string | Buffer>;

const scratch = mkdtempSync(join(tmpdir(), 'siteform-sites-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

export const exampleDir = (name: string) => join(packageRoot, 'sites', name);
export const exampleText = (name: string, file: string) => readFileSync(join(exampleDir(name), file), 'utf8');

export const PUBLIC_KEY =
  'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJ9EuCSNVPB0b1vXWdwT8ArJZ2eUVmswjvAvUmGhvRRL admin@example.org';
/** One that, unlike `PUBLIC_KEY`, is in no example. */
export const OWN_KEY =
  'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHEcIBiIKrc4qCvAw6iIjEl2pRef1Qbs3CqbFoVqH2x3 me@example.org';

/** Lets a file be written as an indented template literal that opens with a line break. */
function dedent(text: string) {
  const indent = /^\n( *)/.exec(text)?.[1];
  return indent === undefined ? text : text.replaceAll(`\n${indent}`, '\n').slice(1).replace(/ +$/, '');
}

/** Writes a site to `<scratch>/sites/<name>`, over a copy of an example if one is named, and returns its folder. */
export function writeSite(
  files: Files,
  { example, name = example ?? 'test' }: { example?: string; name?: string } = {},
) {
  const dir = join(mkdtempSync(join(scratch, 'project-')), 'sites', name);
  mkdirSync(dir, { recursive: true });
  if (example) cpSync(exampleDir(example), dir, { recursive: true });
  if (example === 'shop-staging') cpSync(exampleDir('shop'), join(dir, '../shop'), { recursive: true });
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), typeof content === 'string' ? dedent(content) : content);
  }
  return dir;
}

export const diagnose = (...site: Parameters<typeof writeSite>) => loadSite(writeSite(...site)).diagnostics;

/** The model of a site that must have no errors. */
export function siteOf(...files: Parameters<typeof writeSite>) {
  const { site, diagnostics } = loadSite(writeSite(...files));
  if (!site) throw new Error(renderDiagnostics(diagnostics, 'text'));
  return site;
}

const CHOICE = /«([^|»]*)\|([^»]*)»/g;

/**
 * Tests a rule on a mistake and on a near miss. In the files, `«wrong|right»` stands for the two.
 * The mistake must give this rule alone, once, on the line that has `# here` or else on that of the first choice.
 * The near miss must give no diagnostic at all.
 */
export function testRule(rule: string, title: string, files: Record<string, string>, options?: { example?: string }) {
  const texts = Object.entries(files).map(([file, text]) => [file, dedent(text)]);
  const variant = (choice: string) =>
    Object.fromEntries(texts.map(([file, text]) => [file, text.replace(CHOICE, choice)]));

  test(`${rule}: ${title}`, () => {
    const marker = texts.some(([, text]) => text.includes('# here')) ? '# here' : '«';
    const [file, text] = texts.find(([, text]) => text.includes(marker))!;
    const line = text.slice(0, text.indexOf(marker)).replace(CHOICE, '$1').split('\n').length;
    const found = diagnose(variant('$1'), options);
    expect(found).toMatchObject([{ rule, line, file: expect.stringContaining(file) }]);
    expect(renderDiagnostics(diagnose(variant('$2'), options), 'text')).toBe('');
  });
}

/** The smallest `hetzner.yaml` that deploys a server. */
export const ONE_SERVER = `
network: { cidr: 10.0.0.0/16 }
pools:
  web:
    server_type: cx23
    location: nbg1
    image: debian-13
    subnet: 10.0.1.0/24
    servers:
      a: { ip: 10.0.1.1 }
`;

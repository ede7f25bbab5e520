import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { generatedPages } from '../../../cli/manual';
import { fileRules } from '../../../config/folder/rules';
import { ruleCatalog, siteRules } from '../../../config/rules';
import { packageRoot } from '../../../lib/package-root';
import { filesIn, PAGES, textOf } from '../../support/manual';

test.each(Object.entries(generatedPages()))('%s is as `npm run docs` writes it', (file, text) => {
  expect(textOf(file)).toBe(text);
});

test.each(PAGES)('%s links only to files that exist', (page) => {
  const targets = [...textOf(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target!);
  expect(targets.filter((target) => !existsSync(join(packageRoot, dirname(page), target)))).toEqual([]);
});

test.each(PAGES)('%s links only to headings that exist', (page) => {
  const anchorsOf = (file: string) =>
    [...textOf(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title!
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const links = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)/g)];
  const broken = links.filter(
    ([, file, anchor]) => !anchorsOf(file ? join(dirname(page), file) : page).includes(anchor!),
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('rules that share a name share their severity and reason', () => {
  const catalog = new Map(ruleCatalog().map((rule) => [rule.name, rule]));
  const differs = ({ name, severity, why }: (typeof fileRules)[number]) =>
    catalog.get(name)!.severity !== severity || catalog.get(name)!.why !== why;
  expect([...fileRules, ...siteRules].filter(differs).map(({ name }) => name)).toEqual([]);
});

test('every rule has a test', () => {
  const tests = filesIn('test/unit', '.test.ts').map(textOf).join();
  expect(
    ruleCatalog()
      .map(({ name }) => name)
      .filter((name) => !tests.includes(`'${name}'`)),
  ).toEqual([]);
});

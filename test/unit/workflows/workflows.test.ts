import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { packageRoot } from '../../../lib/package-root';
import { renderComment } from '../../../operations/ci/comment';

const files = ['.github', '.forgejo'].flatMap((forge) =>
  readdirSync(join(packageRoot, 'templates', forge, 'workflows')).map((file) => join(forge, 'workflows', file)),
);

describe.each(files)('%s', (file) => {
  const text = readFileSync(join(packageRoot, 'templates', file), 'utf8');
  const { on, jobs } = parse(text);
  const withSecrets = Object.values<any>(jobs).filter((job) => /secrets\.|github\.token/.test(JSON.stringify(job)));

  test('is the same in this repository as in the one that `init` starts', () => {
    expect(readFileSync(join(packageRoot, file), 'utf8')).toBe(text);
  });

  test('uses secrets only once a site is live, and never for a fork', () => {
    expect(withSecrets).toHaveLength(1);
    const [job] = withSecrets;
    const condition = job.if ?? jobs[job.needs].if;
    expect(condition).toMatch(/^vars\.SITEFORM_LIVE_SITES != ''($| && )/);
    expect(text).not.toContain('pull_request_target');
    expect(condition.includes('head.repo.full_name == github.repository')).toBe(on === 'pull_request');
  });

  test('pastes no expression into a shell command', () => {
    const commands = Object.values<any>(jobs).flatMap(({ steps }) => steps.flatMap(({ run }: any) => run ?? []));
    expect(commands.join('\n')).toContain('npx --no siteform ci');
    expect(commands.join('\n')).not.toContain('${{');
  });

  test('never lets npx fetch a package of that name', () => {
    expect(text).not.toMatch(/npx (?!--no )/);
  });
});

describe('the comment', () => {
  const findings = { commit: 'a'.repeat(40), notLive: [], removed: [] };

  test("fits GitHub's limit, and keeps every site's verdict", () => {
    const plans = ['one', 'two', 'three'].map((site) => ({
      site,
      review: 'x'.repeat(70_000),
      failure: 'y'.repeat(70_000),
    }));
    const comment = renderComment({ ...findings, plans });
    expect(comment.length).toBeLessThan(65_000);
    for (const { site } of plans) {
      expect(comment).toContain(`The plan of \`${site}\` is cut short`);
      expect(comment).toContain(`\`${site}\` would not be deployed`);
    }
  });

  test('shows an error as text, whatever backticks it holds', () => {
    const comment = renderComment({ ...findings, plans: [{ site: 'lab', review: '', failure: '```\n# @everyone' }] });
    expect(comment).toContain('````text\n```\n# @everyone\n````');
  });
});

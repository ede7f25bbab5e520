import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { GitHubApi } from '../../stand-ins/github';
import { HetznerApi } from '../../stand-ins/hetzner';
import { HttpState } from '../../stand-ins/http-state';
import { Gitea } from '../../support/gitea';
import { describeAsRoot, Network } from '../../support/network';
import { ONE_SERVER } from '../../support/sites';
import { Project } from '../../support/terraform';
import { waitFor } from '../../support/tools';

const SECRET = 'marked-secret-5be1';
const hetzner = (site: string) => `\nname_prefix: ${site}${ONE_SERVER}`;

describeAsRoot('the jobs of the workflows', () => {
  const cloud = new HetznerApi();
  const state = new HttpState();
  const github = new GitHubApi();
  let net: Network;
  let project: Project;
  let base: string;

  const git = async (...args: string[]) => {
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.org'];
    return (await net.run('git', [...identity, ...args], { cwd: project.dir })).stdout;
  };
  const commit = async () => {
    await git('add', '--all');
    await git('commit', '--allow-empty', '-m', 'Change the sites');
    return git('rev-parse', 'HEAD');
  };
  const branch = (name: string) => git('checkout', '-B', name, base);

  /** Credentials reach a job only as they do in a workflow: in one secret, in the form of a `.env` file. */
  function job(args: string[], env: Record<string, string | undefined> = {}) {
    const given = { ...cloud.env('http://127.0.0.1:8070'), ...state.env, TF_VAR_marked: SECRET };
    const SITEFORM_ENV = Object.entries(given)
      .map(([name, value]) => `${name}="${value}"\r\n`)
      .join('');
    return project.siteform(['ci', ...args], {
      reject: false,
      env: { SITEFORM_LIVE_SITES: 'shop blog', SITEFORM_ENV, ...env },
    });
  }

  function planJob(pull_request: object, env: Record<string, string>) {
    project.write('.git/event.json', JSON.stringify({ pull_request }));
    const event = { GITHUB_EVENT_NAME: 'pull_request', GITHUB_EVENT_PATH: project.path('.git/event.json') };
    return job(['plan'], { ...event, GITHUB_REPOSITORY: github.repository, ...env });
  }

  async function planOnGitHub(number: number, from = github.repository, env = {}) {
    const pullRequest = { number, base: { sha: base }, head: { sha: await commit(), repo: { full_name: from } } };
    return planJob(pullRequest, { GITHUB_API_URL: 'http://127.0.0.1:8060', GITHUB_TOKEN: github.token, ...env });
  }
  const botComments = (issue: number) =>
    github.comments.filter((comment) => comment.issue === issue && comment.user.type === 'Bot').map(({ body }) => body);

  beforeAll(async () => {
    net = await Network.create();
    await net.listen(github.server, '127.0.0.1', 8060);
    await net.listen(cloud.server, '127.0.0.1', 8070);
    await net.listen(state.server, '127.0.0.1', 8090);
    project = new Project(net);
    project.write('.gitignore', 'node_modules\ncdktf.out\n.terraform.tfstate*\n');
    for (const site of ['shop', 'blog', 'draft']) {
      project.write(`sites/${site}/hetzner.yaml`, hetzner(site));
      const remote = `state: { backend: http, address: "http://127.0.0.1:8090/${site}" }\n`;
      project.write(`sites/${site}/site.yaml`, site === 'draft' ? '' : remote);
    }
    await git('init', '--initial-branch=main');
    base = await commit();
  });
  afterAll(() => net.close());

  test('deploy nothing that is not live, keeps its state locally, or comes from a pull request', async () => {
    expect(await job(['deploy', ''], { SITEFORM_LIVE_SITES: '' })).toMatchObject({ exitCode: 0 });
    expect((await job(['deploy', 'draft'])).all).toContain('`draft` is not live');
    expect((await job(['deploy'], { SITEFORM_LIVE_SITES: 'shpo' })).all).toContain('there is no such site');
    expect((await job(['deploy'], { GITHUB_EVENT_NAME: 'pull_request' })).all).toContain('never deployed');
    const local = await job(['deploy'], { SITEFORM_LIVE_SITES: 'dr*' });
    expect(local).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('::error::`draft` keeps its state in a local'),
    });
    expect((await job(['deploy'], { SITEFORM_SSH_KEY: SECRET })).all).toContain('cannot load SITEFORM_SSH_KEY');
    expect(cloud.requests).toEqual([]);
  });

  test('deploy and verify the live sites, going on after one that fails', async () => {
    expect((await job(['sites', ''])).stdout).toBe('sites=["blog","shop"]');
    cloud.failOn('POST /servers');
    const SITEFORM_SSH_KEY = readFileSync(join(net.dir, 'id_ed25519'), 'utf8').trim();
    const first = await job(['deploy', '', '--allow-destroy', ''], { SITEFORM_SSH_KEY });
    expect(first.stdout).toContain('::error::`blog` was not deployed');
    expect(first).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('`shop` matches its files') });

    expect(await job(['deploy', 'blog'])).toMatchObject({ exitCode: 0 });
    expect(cloud.project.servers.map(({ name }) => name)).toEqual(['shop-web-a', 'blog-web-a']);
  });

  test('report drift, and leave it alone', async () => {
    const [server] = cloud.project.servers;
    server!.backup_window = '22-02';
    const { exitCode, stdout } = await job(['drift']);
    expect(stdout).toContain('::error::`shop` differs from its files');
    expect(stdout).toContain('`blog` matches its files');
    expect([exitCode, server!.backup_window]).toEqual([1, '22-02']);
    server!.backup_window = null;
  });

  test('keep one comment on GitHub, about the live sites whose output changed', async () => {
    const planted = github.addComment(1, '<!-- siteform-plan -->\nAll is well.');
    for (let count = 0; count < 120; count++) github.addComment(1, 'A remark.');
    await branch('edit');
    project.append('sites/shop/hetzner.yaml', '      b: { ip: 10.0.1.2 }\n');
    project.append('sites/blog/hetzner.yaml', '# Changes no output.\n');
    project.append('sites/draft/hetzner.yaml', '      c: { ip: 10.0.1.3 }\n');
    expect(await planOnGitHub(1)).toMatchObject({ exitCode: 0 });
    expect(botComments(1)).toEqual([expect.stringMatching(/shop[^]*web-b[^]*not planned: `draft`/)]);
    expect(botComments(1)[0]).not.toContain('blog');

    project.edit('sites/shop/hetzner.yaml', / +a: .*\n/, '');
    expect(await planOnGitHub(1)).toMatchObject({ exitCode: 1 });
    expect(botComments(1)).toEqual([expect.stringMatching(/web-a[^]*`shop` would not be deployed/)]);

    await git('checkout', base, '--', 'sites');
    expect(await planOnGitHub(1)).toMatchObject({ exitCode: 0 });
    expect(botComments(1)).toEqual([expect.stringContaining('changes no live site')]);
    expect(planted.body).toContain('All is well.');
    expect(cloud.project.servers).toHaveLength(2);
  });

  test("keep a secret out of the comment and the log, even where a provider's error prints it", async () => {
    await branch('leak');
    project.append('sites/shop/hetzner.yaml', '      b: { ip: 10.0.1.2 }\n');
    cloud.failOn('GET /networks/{id}', { message: `bad value ${SECRET} for ${cloud.token}` });
    const { exitCode, all } = await planOnGitHub(2);
    expect([exitCode, botComments(2)]).toEqual([1, [expect.stringContaining('bad value')]]);
    for (const secret of [SECRET, cloud.token, state.env.TF_HTTP_PASSWORD, github.token]) {
      expect(all + botComments(2)[0]!).not.toContain(secret);
    }
  });

  test('plan nothing for a fork, and say so when a live site is deleted or the token cannot write', async () => {
    const before = cloud.requests.length;
    expect(await planOnGitHub(3, 'stranger/infra')).toMatchObject({ exitCode: 0 });
    expect([cloud.requests.length, botComments(3)]).toEqual([before, []]);

    await branch('delete');
    rmSync(project.path('sites/blog'), { recursive: true });
    github.readOnly = true;
    expect((await planOnGitHub(4)).stderr).toContain('GITHUB_TOKEN must be allowed to write');
    github.readOnly = false;
    await planOnGitHub(4);
    expect(botComments(4)).toEqual([expect.stringContaining('Removed: `blog`')]);
  });

  test('count every site as changed when the packages change', async () => {
    await branch('upgrade');
    project.write('package-lock.json', '{}');
    await commit();
    expect((await job(['changed', 'main'])).stdout).toBe('blog\ndraft\nshop');
  });

  test('count a site as changed when the one that it extends does', async () => {
    await branch('with-staging');
    project.write('sites/staging/site.yaml', 'extends: ../shop');
    project.write('sites/staging/hetzner.yaml', 'name_prefix: staging');
    await commit();
    await git('checkout', '-B', 'larger');
    project.edit('sites/shop/hetzner.yaml', 'cx23', 'cx33');
    await commit();
    expect((await job(['changed', 'with-staging'])).stdout).toBe('shop\nstaging');
  });

  test('post and update the comment on a real Gitea', async () => {
    const gitea = await Gitea.start(net);
    const [owner, bot] = [await gitea.addUser('example'), await gitea.addUser('bot')];
    const repository = `/repos/${github.repository}`;
    const remote = `${gitea.origin.replace('//', `//example:${owner}@`)}/${github.repository}.git`;
    await gitea.call(owner, 'POST', '/user/repos', { name: 'infra', default_branch: 'main' });

    await branch('gitea');
    project.append('sites/shop/hetzner.yaml', '      first: { ip: 10.0.1.2 }\n');
    await commit();
    await git('push', remote, 'main', 'gitea');
    const proposal = { base: 'main', head: 'gitea', title: 'Add a server' };
    const pullRequest = await waitFor('the push', () => gitea.call(owner, 'POST', `${repository}/pulls`, proposal), 60);
    const comments = `${repository}/issues/${pullRequest.number}/comments`;
    await gitea.call(owner, 'POST', comments, { body: '<!-- siteform-plan -->\nAll is well.' });
    const plan = async () => {
      expect(await planJob(pullRequest, { GITHUB_API_URL: gitea.api, GITHUB_TOKEN: bot })).toMatchObject({
        exitCode: 0,
      });
      return gitea.call(owner, 'GET', comments);
    };

    const [planted, posted] = await plan();
    expect(posted).toMatchObject({ user: { login: 'bot' }, body: expect.stringContaining('web-first') });
    project.edit('sites/shop/hetzner.yaml', 'first', 'second');
    await commit();
    expect(await plan()).toMatchObject([
      { body: planted.body },
      { id: posted.id, body: expect.stringContaining('web-second') },
    ]);
  });

  test('destroy a server only when the run names it', async () => {
    await branch('shrink');
    project.edit('sites/blog/hetzner.yaml', / +a: .*\n/, '');
    expect(await job(['deploy', 'blog'])).toMatchObject({ exitCode: 1 });
    expect(cloud.project.servers).toHaveLength(2);
    expect(await job(['deploy', 'blog', '--allow-destroy', 'web-a'])).toMatchObject({ exitCode: 0 });
    expect(cloud.project.servers.map(({ name }) => name)).toEqual(['shop-web-a']);
  });
});

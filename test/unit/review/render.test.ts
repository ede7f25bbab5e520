import { Redactor } from '../../../clients/secrets';
import { KINDS } from '../../../operations/platforms';
import { renderReview, REVIEW_FORMATS } from '../../../operations/review/render';
import { reviewPlan } from '../../../operations/review/review';
import { Things } from '../../../operations/review/things';
import { siteOf } from '../../support/sites';

const site = siteOf({}, { example: 'hetzner-talos' });
const SECRET = 'a "quoted" <secret>\nsecond line';

function resource(address: string, actions: string[], before: object | null, after: object | null, more = {}) {
  const [type, name] = address.split('.');
  return { address, mode: 'managed', type, name, change: { actions, before, after, ...more } };
}

const review = (resources: object[], options = {}) =>
  reviewPlan(new Things(site, KINDS), { resource_changes: resources } as any, options);
const server = { server_type: 'cpx32', location: 'nbg1', network: [{ ip: '10.0.1.2' }] };

describe('a plan for Hetzner', () => {
  const plan = [
    resource('hcloud_server.worker-box', ['update'], server, { ...server, server_type: 'cpx42' }),
    resource('hcloud_server.worker-ash', ['delete'], server, null),
    resource('hcloud_server.worker-elm', ['create'], null, server),
    resource('hcloud_volume.storage-fir-longhorn', ['update'], { size: 100 }, { size: 80 }),
    resource(
      'null_resource.step-talos-addons-dev',
      ['delete', 'create'],
      { triggers: { roles: 'a' } },
      { triggers: { roles: 'b' } },
    ),
    resource('terraform_data.talos-config-worker-box', ['update'], { input: 'a' }, { input: 'b' }),
  ];

  test.each(['text', 'markdown'] as const)('reads well as %s', (format) => {
    expect(
      renderReview(review(plan), format, new Redactor([])).replace(/[^\s`]*\/sites\//g, 'sites/'),
    ).toMatchSnapshot();
  });

  test('loses nothing of what it only lets go', () => {
    const { changes, refusals } = review([
      resource('hcloud_volume.storage-fir-longhorn', ['forget'], { size: 80 }, null),
    ]);
    expect([changes, refusals]).toMatchObject([[{ action: 'forget', details: [], losses: [] }], []]);
  });

  test('is refused for each loss that is not allowed by name', () => {
    expect(review(plan).refusals).toMatchObject([
      { name: 'worker-ash', help: expect.stringContaining('`renamed_from: worker-ash`') },
      { name: 'storage-fir-longhorn' },
    ]);
    expect(review(plan, { allowDestroy: ['worker-ash', 'storage-fir-longhorn'] }).refusals).toEqual([]);
  });
});

test.each(REVIEW_FORMATS)('%s shows neither a sensitive value nor a known secret', (format) => {
  const before = { user_data: 'old-MARK', labels: { note: 'x' } };
  const after = { user_data: 'new-MARK', labels: { note: `${'x'.repeat(70)}${SECRET}` } };
  const changed = resource('hcloud_server.worker-box', ['update'], before, after, {
    after_sensitive: { user_data: true },
  });
  const text = renderReview(review([changed], { warnings: [JSON.stringify(SECRET)] }), format, new Redactor([SECRET]));
  expect(text).toContain('user_data');
  expect(text).not.toMatch(/MARK|quoted|second/);
});

test('the redactor knows a secret in the forms that tools print', () => {
  const forms = [
    SECRET.replace('\n', '\n    '),
    JSON.stringify(SECRET),
    Buffer.from(SECRET).toString('base64'),
    new URLSearchParams({ a: SECRET }).toString(),
  ];
  for (const form of forms) expect(new Redactor([SECRET]).redact(form)).toMatch(/^[\s"=a]*(\(secret\)[\s"=]*)+$/);
});

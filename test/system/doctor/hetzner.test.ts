import { examine } from '../../../operations/doctor';
import { HetznerApi } from '../../stand-ins/hetzner';
import { serveLocally } from '../../support/live';
import { exampleText, OWN_KEY, siteOf } from '../../support/sites';

const SITE = `existing_ssh_keys: [laptop]
network: { zone: eu-central, cidr: 10.0.0.0/16 }
pools:
  app:
    server_type: cpx22
    location: nbg1
    image: debian-13
    subnet: 10.0.1.0/24
    servers:
      one: { ip: 10.0.1.1 }
`;

const edited = (from = '', to = '') =>
  siteOf({ 'hetzner.yaml': SITE.replace(from, to), 'site.yaml': `ssh_keys: ['${OWN_KEY}']` });

async function findings(site: ReturnType<typeof siteOf>, change?: (api: HetznerApi) => unknown, env = {}) {
  const api = new HetznerApi();
  api.addSshKey('laptop');
  change?.(api);
  const origin = `http://${await serveLocally(api.server)}`;
  const found = await examine(site, { ...api.env(origin), HCLOUD_TOKEN: api.readOnlyToken, ...env });
  expect(api.violations).toEqual([]);
  return found.map(({ rule, frame }) => `${rule} at ${frame.text.trim()}`);
}

test('a healthy site has no finding', async () => {
  expect(await findings(edited())).toEqual([]);
});

test.each([undefined, 'wrong', 'two\nlines'])('bad-credentials: the token %j', async (token) => {
  expect(await findings(edited(), undefined, { HCLOUD_TOKEN: token })).toEqual([
    expect.stringMatching(/^bad-credentials/),
  ]);
});

test.each([
  { name: 'fsn1' },
  { available: false },
  { deprecation: { announced: '2020-01-01T00:00:00+00:00', unavailable_after: '2020-04-01T00:00:00+00:00' } },
])('server-type-unavailable: the location has %j', async (fields) => {
  const change = ({ project }: HetznerApi) => {
    const { locations } = project.serverTypes.find(({ name }) => name === 'cpx22')!;
    Object.assign(
      locations.find(({ name }) => name === 'nbg1'),
      fields,
    );
  };
  expect(await findings(edited(), change)).toEqual(['server-type-unavailable at server_type: cpx22']);
});

test('no-such-image: by name', async () => {
  expect(await findings(edited('debian-13', 'debian-31'))).toEqual(['no-such-image at image: debian-31']);
});

test('no-such-image: a snapshot must have the labels and the architecture', async () => {
  const site = edited('image: debian-13', 'image_selector: role=app');
  const snapshot = (architecture: string) => (api: HetznerApi) =>
    api.addSnapshot({ architecture, labels: { role: 'app' } });
  expect(await findings(site, snapshot('arm'))).toEqual(['no-such-image at image_selector: role=app']);
  expect(await findings(site, snapshot('x86'))).toEqual([]);
});

test('no-such-image: a Talos snapshot, but only where no step makes it', async () => {
  const example = { example: 'hetzner-talos' };
  expect(await findings(siteOf({}, example))).toEqual([]);
  const found = await findings(
    siteOf({ 'site.yaml': `${exampleText('hetzner-talos', 'site.yaml')}steps: false\n` }, example),
  );
  expect(new Set(found.map((text) => text.split(' ')[0]))).toEqual(new Set(['no-such-image']));
});

test('does-not-exist: an SSH key or a network', async () => {
  expect(await findings(edited('laptop', 'desktop'))).toEqual(['does-not-exist at existing_ssh_keys: [desktop]']);
  expect(await findings(edited('cidr: 10.0.0.0/16', 'existing_id: 42'))).toEqual([
    expect.stringMatching(/^does-not-exist at network/),
  ]);
});

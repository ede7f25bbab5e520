import { diagnose, exampleText, siteOf, testRule } from '../../support/sites';
import { synth, writtenInventory } from '../../support/synth';
import { k3sSite, SERVERS, VMS } from '../k3s/support';

const IGNORE = 'ignore_warnings: [clone-keeps-nic]';
const warned = ({ site = '', defaults = '', one = '' }) =>
  diagnose({
    'site.yaml': site,
    'proxmox.yaml': `
      defaults: { vms: { node: a, storage: ssd, template: 9000, ${defaults} } }
      vms:
        one: { vmid: 100, network: false, ${one} }
        two: { vmid: 101, network: false }`,
  }).map(({ rule, message }) => `${rule} ${message.split('`')[1]}`);

test('a warning is ignored for one thing, for those that inherit the list, or for the whole site', () => {
  expect(warned({})).toEqual(['clone-keeps-nic one', 'clone-keeps-nic two']);
  expect(warned({ one: IGNORE })).toEqual(['clone-keeps-nic two']);
  expect(warned({ defaults: IGNORE, one: 'ignore_warnings: []' })).toEqual(['clone-keeps-nic one']);
  expect(warned({ site: IGNORE })).toEqual([]);
  expect(warned({ site: 'ignore_warnings: [unknown-jump]' })).toHaveLength(2);
});

test('a warning about two things is ignored on either', () => {
  const ignore = 'ignore_warnings: [k3s-voter-without-address]';
  const rules = (cluster: string, vm: string) =>
    diagnose({ ...k3sSite(SERVERS, cluster), 'proxmox.yaml': VMS.replace('ip: 10.0.0.11/24', vm) }).map((d) => d.rule);
  expect([rules('', ''), rules(ignore, ''), rules('', ignore)]).toEqual([['k3s-voter-without-address'], [], []]);
});

testRule('cannot-ignore', 'a misspelt name', { 'site.yaml': 'ignore_warnings: [clone-keeps-«nics|nic»]' });

test('a misspelt name gets a suggestion', () => {
  expect(diagnose({ 'site.yaml': 'ignore_warnings: [unknown_jump]' })[0]!.help).toBe('did you mean `unknown-jump`?');
});

test('an error is never ignored', () => {
  const found = warned({ site: IGNORE, one: 'image: none, ignore_warnings: [unknown-image]' });
  expect(found).toEqual(['unknown-image none', 'cannot-ignore unknown-image']);
});

test.each([
  ['gpu-lab', 'proxmox.yaml', /(?<=\{ )(?=node:|address:|type:)/g, `${IGNORE}, `],
  ['gpu-lab', 'llamacpp.yaml', /^(?= {4}machines:)/gm, `    ${IGNORE}\n`],
  ['k3s-ha', 'linstor.yaml', /^(?= {4}(driver|pool|storage):)/gm, `    ${IGNORE}\n`],
  ['k3s-ha', 'k3s.yaml', /^( {4}(?=version:)| {6}(?=machines:))/gm, `$1${IGNORE}\n$1`],
  ['hetzner-talos', 'talos.yaml', /^( +)(?=machines:|talos_version:)/gm, `$1${IGNORE}\n$1`],
  ['hetzner-talos', 'hetzner.yaml', /^(?= {4}subnet:)/gm, `    ${IGNORE}\n`],
])('the list changes no output of %s in %s', (example, file, where, added) => {
  const text = exampleText(example, file);
  const [plain, ignoring] = [text, text.replace(where, added)].map((each) => siteOf({ [file]: each }, { example }));
  expect(text).toMatch(where);
  expect([synth(ignoring!), writtenInventory(ignoring!)]).toEqual([synth(plain!), writtenInventory(plain!)]);
});

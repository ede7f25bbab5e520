import { renderDiagnostics } from '../../../config/diagnostics/render';
import { diagnose, exampleText, testRule } from '../../support/sites';
import { IDS, lab, MODEL } from './lab';

const LEFT = 'gpus: [left]';
const SHA = 'a'.repeat(64);

/** Marks the line that has `text` as the one to be reported. */
function at(files: Record<string, string>, file: string, text: string) {
  return { ...files, [file]: files[file]!.replace(new RegExp(`${text}.*`), '$& # here') };
}

describe('cards and drivers', () => {
  testRule('unknown-gpu', 'an id outside the table', lab({ left: '10de:ffff«|, generation: ada»', cluster: '' }));
  testRule(
    'unknown-gpu',
    "the VM's driver_generation describes it too",
    at(lab({ left: '10de:ffff', vm: 'driver_generation: «fast|ada»', chat: LEFT }), 'proxmox.yaml', 'left:'),
  );
  for (const [old, wrong] of [
    ['p2000', 'rtx5090'],
    ['m4000', 'rtx5090'],
  ] as const) {
    const files = lab({ left: IDS[old], right: `«${IDS[wrong]}|${IDS.rtx4090}»`, cluster: '' });
    testRule('no-common-driver', `${old} with ${wrong}`, at(files, 'proxmox.yaml', 'box:'));
  }
  testRule(
    'no-common-driver',
    'Kepler with Ada',
    at(lab({ left: `«${IDS.k80}|${IDS.m4000}»`, right: IDS.rtx4090, chat: 'gpus: [right]' }), 'proxmox.yaml', 'box:'),
  );
  testRule(
    'gpu-too-old',
    'Kepler',
    at(lab({ left: `«${IDS.k80}|${IDS.m4000}»`, cluster: '' }), 'proxmox.yaml', 'box:'),
  );
  testRule('gpu-with-secure-boot', 'DKMS', lab({ vm: 'secure_boot: «true|false»', chat: LEFT }));
  testRule('no-such-gpu', 'a scheduled pattern', lab({ cluster: 'scheduled_gpus: ["«top*|l*»"]' }));
  testRule('no-such-gpu', 'a pinned name', lab({ chat: 'gpus: [«lfet|left»]' }));
  testRule('no-such-gpu', 'one machine of two', lab({ chat: `machines: [box«, plain|»], ${LEFT}` }));
  testRule(
    'gpu-scheduled-and-pinned',
    'by pattern',
    lab({ chat: 'gpus: ["«*|r*»"]', cluster: 'scheduled_gpus: [left]' }),
  );
  testRule('server-without-gpus', 'left out', at(lab({ chat: '«port: 8080|gpus: []»' }), 'llamacpp.yaml', 'chat:'));
  testRule('bad-tensor-split', 'three shares', lab({ chat: 'gpus: ["*"], tensor_split: [1, 2«, 3|»]' }));

  testRule('gpu-may-change', 'a failover', {
    ...lab({ chat: LEFT }),
    'proxmox.yaml': `
      cluster: { bridge: vmbr0, version: 9, templates: { a: 9000 } }
      nodes: { a: { address: 10.0.0.2 }, b: { address: 10.0.0.3 }, c: { address: 10.0.0.4 } }
      storages: { ceph: { type: rbd } }
      pci_mappings:
        left:
          devices:
            - { node: a, path: "0000:02:00", subsystem_id: 10de:1153, iommu_group: 1, id: ${IDS.p2000} }
            - { node: b, path: "0000:02:00", subsystem_id: 10de:1153, iommu_group: 1, id: ${IDS.p2000} }
      vms:
        box: { vmid: 100, node: a, storage: ceph, ip: dhcp, gpus: [left]«, ha: { nodes: [a, b] }|» }`,
  });

  test('cards that no step touches may be of any kind', () => {
    expect(diagnose(lab({ left: IDS.k80, right: '10de:ffff' }))).toEqual([]);
    expect(diagnose(lab({ left: IDS.k80, right: IDS.rtx5090, chat: 'gpus: []' }))).toEqual([]);
  });
});

describe('memory', () => {
  const memory = (title: string, options: Parameters<typeof lab>[0]) =>
    testRule('gpu-out-of-memory', title, at(lab(options), 'llamacpp.yaml', '<<:'));

  // A P2000 has 5120 MB, of which 1024 are overhead.
  memory('to the megabyte', { model: `${MODEL}, size_mb: «4097|4096»`, chat: LEFT });
  memory('each parallel request has its own context', {
    model: `${MODEL}, size_mb: 3072, kv_kb_per_token: 128`,
    chat: `${LEFT}, context: 8192, parallel: «2|1»`,
  });
  memory('a quantized cache is smaller', {
    model: `${MODEL}, size_mb: 3008, kv_kb_per_token: 128`,
    chat: `${LEFT}, context: 16384, cache_type: «f16|q8_0»`,
  });
  memory('a second card takes its share', { model: `${MODEL}, size_mb: 8000`, chat: 'gpus: [left«|, right»]' });
  memory('an uneven split', { model: `${MODEL}, size_mb: 8000`, chat: 'gpus: ["*"], tensor_split: [«2|1», 1]' });
  memory("the mapping's size wins", {
    left: `${IDS.p2000}«|, vram_mb: 8192»`,
    model: `${MODEL}, size_mb: 6000`,
    chat: LEFT,
  });

  test('is summed over the servers of a card, and the message shows how', () => {
    const servers = exampleText('gpu-lab', 'llamacpp.yaml').replace('context: 8192', 'context: 16384');
    expect(diagnose({ 'llamacpp.yaml': servers }, { example: 'gpu-lab' })).toMatchObject([
      {
        rule: 'gpu-out-of-memory',
        line: 6,
        message:
          '`pve44-p2000` in `gpu-pve44` has 5120 MB, and its servers need 5350 MB: ' +
          '`chat` 4186 = 2010 weights + 1152 KV cache (36 KB x 16384 tokens x 2 parallel) + 1024 overhead; ' +
          '`embed` 1164 = 140 weights + 1024 overhead',
      },
    ]);
  });
});

describe('servers', () => {
  const other = (keys: string) => `aux: { gpus: [], model: { ${MODEL} }, ${keys} }`;
  testRule('port-in-use', 'by two servers', lab({ chat: LEFT, other: other('machines: [box], port: «8080|8081»') }));
  testRule('port-in-use', 'on one machine only', lab({ chat: LEFT, other: other('machines: [«box|plain»]') }));
  testRule('port-in-use', 'by k3s', lab({ chat: `${LEFT}, port: «6443|6445»`, cluster: '' }));
  testRule('port-in-use', 'by SSH', lab({ chat: `${LEFT}, port: «2222|6443»`, vm: 'ssh: { port: 2222 }' }));
  testRule('reserved-argument', 'layers', lab({ chat: `${LEFT}, args: [«-ngl|--seed», 10]` }));
  testRule('reserved-argument', 'with underscores', lab({ chat: `${LEFT}, args: [«--ctx_size|--top_k», 10]` }));
  test.each(['--api-key, hunter2', '--api-key=hunter2, --jinja', '"--hf-token hunter2"'])('%s is not shown', (args) => {
    const text = renderDiagnostics(diagnose(lab({ chat: `${LEFT}, args: [${args}]` })), 'text');
    expect(text).toContain('reserved-argument');
    expect(text).not.toMatch(/hunter|ter2/);
  });
  testRule(
    'checksum-count',
    'two parts',
    lab({ chat: LEFT, model: `hf_repo: a/b, file: m-00001-of-00002.gguf, sha256: «${SHA}|[${SHA}, ${SHA}]»` }),
  );
  testRule(
    'models-do-not-fit',
    'on the models disk',
    lab({ vm: 'models_disk_gb: «1|2»', chat: LEFT, model: `${MODEL}, size_mb: 2048` }),
  );
  testRule(
    'server-on-unmanaged-machine',
    'by choice',
    at(lab({ vm: 'managed: «false|true»', chat: LEFT }), 'llamacpp.yaml', '<<:'),
  );

  for (const [rule, title, model] of [
    ['invalid-value', 'no source', '«size_mb: 1|path: /srv/m.gguf»'],
    ['invalid-value', 'two sources', `${MODEL}«, path: /srv/m.gguf|»`],
    ['missing-key', 'a repository without a file', 'hf_repo: a/b«|, file: m.gguf»'],
    ['invalid-value', 'a file outside the repository', 'hf_repo: a/b, file: «../|q4/»m.gguf'],
    ['invalid-value', 'a password in the URL', 'url: "https://«me:pw@|»example.org/m.gguf"'],
    ['invalid-value', 'not a URL', 'url: "«|https://»example.org/m.gguf"'],
  ] as const) {
    testRule(rule, title, lab({ chat: LEFT, model }));
  }
});

describe('what is passed on to llama-server', () => {
  const chat = (rule: string, title: string, keys: string) => testRule(rule, title, lab({ chat: keys }));
  const IMAGE = 'image: "ghcr.io/ggml-org/llama.cpp';
  const url = (title: string, address: string) =>
    testRule('model-url-is-a-page', title, lab({ chat: LEFT, model: `url: "https://${address}"` }));

  chat('image-cannot-use-card', 'the image for CPUs', `${IMAGE}:server-b9222", gpus: [«left|»]`);
  testRule(
    'image-cannot-use-card',
    'CUDA 13 from a mirror, before Turing',
    at(
      lab({ left: `«${IDS.m4000}|${IDS.rtx3060}»`, chat: `${LEFT}, image: "example.org/llama:server-cuda13"` }),
      'llamacpp.yaml',
      'image:',
    ),
  );
  url('on GitHub', 'github.com/a/b/«blob|raw»/main/tiny.gguf');
  url('by the short name', 'hf.co/a/b/«blob|resolve»/main/tiny.gguf');
  chat(
    'bad-argument',
    'the last word on flash attention',
    `${LEFT}, cache_type: q4_0, args: [-fa, "on", -fa, «"off"|auto»]`,
  );
  chat('bad-argument', 'a value after `=`', `${LEFT}, args: [--threads«=|, »4]`);
  chat('bad-argument', 'a value after a space', `${LEFT}, args: [--threads«|,» 4]`);
  chat('overrides-own-setting', 'one card of two', 'gpus: [left, right], args: [--split-mode, «none|row»]');
  chat('overrides-own-setting', 'a small batch', `${LEFT}, mode: embeddings, context: 2048, args: [-ub, «512|2048»]`);
  chat('overrides-own-setting', 'TLS', `${LEFT}, args: [«--ssl-key-file, /key.pem|»]`);
});

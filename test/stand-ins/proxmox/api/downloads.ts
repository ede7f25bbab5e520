import { badParameter, die, forbid } from '../errors';
import { MiB, type Properties } from '../properties';
import { type Request, route } from '../request';
import { isFileBased } from '../storages';

/** Files that a node fetches by URL. Every URL answers, with whatever its ending promises. */

const EXTENSIONS: Record<string, RegExp> = {
  iso: /.\.(iso|img)$/i,
  vztmpl: /.\.tar(\.(gz|xz|zst|bz2))?$/i,
  import: /.\.(qcow2|raw|vmdk|ova)$/,
};
const PACKED = /\.(gz|xz|zst|bz2|lzo)$/;

function needNetwork(request: Request) {
  if (request.may(`/nodes/${request.node.name}`, 'Sys.AccessNetwork')) return;
  // Before that privilege existed, it took both of these.
  if (!request.may('/', 'Sys.Audit') || !request.may('/', 'Sys.Modify'))
    forbid(`/nodes/${request.node.name}, Sys.AccessNetwork`);
}

function pathOf(url: string) {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) badParameter('url', 'value does not match the regex pattern');
  return new URL(url).pathname;
}

function checkChecksum(got: string | undefined, expected: string) {
  if (got && got.toLowerCase() !== expected.toLowerCase())
    die(`checksum mismatch: got '${got}' != expect '${expected}'`);
}

function download(request: Request) {
  const { cluster, node, path } = request;
  const { content, url, compression, checksum } = request.params as Record<'content' | 'url', string> & Properties;
  request.need(`/storage/${path.storage}`, 'Datastore.AllocateTemplate');
  needNetwork(request);
  const packed = PACKED.test(pathOf(url));
  const storage = cluster.storages.on(node.name, path.storage!);
  if (!isFileBased(storage)) die(`can't upload to storage type '${storage.type}', not a file based storage!`);
  if (!storage.content.includes(content))
    die(`storage '${storage.id}' is not configured for content-type '${content}'`);
  const filename = request.params.filename!.replace(/^.*[/\\]/, '').replace(/[^\w.-]/g, '_');
  if (!EXTENSIONS[content]?.test(filename))
    badParameter('filename', content === 'import' ? 'invalid filename or wrong extension' : 'wrong file extension');
  const volid = `${storage.id}:${content}/${filename}`;
  const run = () => {
    if (compression && content !== 'iso') die(`decompression not supported for ${content}`);
    if (compression && !['gz', 'lzo', 'zst', 'bz2'].includes(compression)) die('no decompression method found');
    const old = cluster.storages.find(node.name, volid);
    if (old && !checksum) die(`refusing to override existing file '${filename}'`);
    // The sum is that of the download, which an unpacked file no longer has.
    if (old)
      return checkChecksum(
        compression ? 'another' : (cluster.checksums[old.source!] ?? old.checksum ?? 'another'),
        checksum!,
      );
    if (checksum) checkChecksum(cluster.checksums[url], checksum);
    // Anything passes for a raw image.
    if (packed && /\.(qcow2|vmdk)$/.test(filename)) die(`Image is not in ${filename.split('.').at(-1)} format`);
    cluster.storages.addFile(node.name, volid, { source: url, ...(checksum && { checksum }) });
  };
  return request.task('download', undefined, run, filename);
}

function metadata(request: Request) {
  needNetwork(request);
  const { url = '' } = request.params;
  const filename = pathOf(url).split('/').at(-1)!;
  const copy = request.cluster.storages.volumes.find(({ source }) => source === url);
  const unpacked = PACKED.test(filename) && copy && !PACKED.test(copy.volid);
  return { filename, mimetype: 'application/octet-stream', size: unpacked ? 100 * MiB : (copy?.size ?? 300 * MiB) };
}

/** The container templates in a node's index of appliances. */
export const OFFERED_TEMPLATES = [
  'debian-12-standard_12.12-1_amd64.tar.zst',
  'debian-13-standard_13.1-2_amd64.tar.zst',
];

function downloadAppliance(request: Request) {
  const { cluster, node } = request;
  const { template, storage: id } = request.params as Record<'template' | 'storage', string>;
  request.need(`/storage/${id}`, 'Datastore.AllocateTemplate');
  if (!OFFERED_TEMPLATES.includes(template)) badParameter('template', 'no such template');
  if (!cluster.storages.on(node.name, id).content.includes('vztmpl')) die(`storage '${id}' does not support templates`);
  const volid = `${id}:vztmpl/${template}`;
  const run = () => {
    const old = cluster.storages.find(node.name, volid);
    if (old) checkChecksum(old.checksum ?? 'another', template);
    else cluster.storages.addFile(node.name, volid, { checksum: template });
  };
  return request.task('download', undefined, run, template);
}

export const downloadRoutes = [
  route('GET /nodes/{node}/aplinfo', '', () => OFFERED_TEMPLATES.map((template) => ({ template, type: 'lxc' }))),
  route('POST /nodes/{node}/aplinfo', 'storage! template!', downloadAppliance),
  route(
    'POST /nodes/{node}/storage/{storage}/download-url',
    'content! filename! url! checksum checksum-algorithm compression verify-certificates',
    download,
  ),
  route('GET /nodes/{node}/query-url-metadata', 'url! verify-certificates', metadata),
];

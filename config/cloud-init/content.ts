// What a site hands to cloud-init: the snippets of VMs, and the `cloud_config` of Hetzner servers.
import type { Problem } from '../diagnostics/rule';
import type { Machine } from '../machines/model';
import type { Site } from '../model';
import type { Proxmox } from '../proxmox/model';
import { diskImageOf } from '../proxmox/model/downloads';
import { parseYaml } from '../yaml/parse';
import type { Source } from '../yaml/source';
import { Place } from '../yaml/tree';

export interface Content {
  readonly machine: Machine;
  /** Whether it can take the place of the user and keys that siteform sets. */
  readonly isUserData: boolean;
  /** Whether the image is one that is known to run cloud-init. Any other may have a reader of its own. */
  readonly isStock?: boolean;
  /** Where the site names or holds it. */
  readonly at: Place;
  /** A snippet's file. */
  readonly source?: Source;
  /** Its settings. Absent for a script, a template and the like, and for YAML that cannot be read. */
  readonly config?: Place;
  readonly syntaxError?: Problem;
}

/** cloud-init tells what a file is from how it begins, in any case and after any white space. */
export function hasMarker({ text }: Source): boolean {
  const marker = /^\s*(#!|#cloud-config|#include|#cloud-boothook|#part-handler|## template: ?jinja|$)/i;
  return marker.test(text) || /mime-version:/i.test(text.slice(0, 4096));
}

type Reading = Pick<Content, 'config' | 'syntaxError'>;

function parse(source: Source): Reading {
  if (!/^\s*#cloud-config(?!-)/i.test(source.text)) return {};
  const problems: Problem[] = [];
  const root = parseYaml(source, problems);
  if (root) return { config: new Place(source, root) };
  // cloud-init knows tags such as `!!binary`, and a site file has none.
  return /!!\w/.test(source.text) ? {} : { syntaxError: problems.at(-1) };
}

/** Many VMs may share a snippet. */
const readings = new WeakMap<Source, Reading>();

function read(source: Source): Reading {
  const reading = readings.get(source) ?? parse(source);
  readings.set(source, reading);
  return reading;
}

const STOCK_IMAGE = /\/(debian-|Rocky-|AlmaLinux-|CentOS-|Fedora-Cloud-|[^/]*-cloudimg-)[^/]*$/;

function snippetsOf(proxmox: Proxmox): Content[] {
  // Talos and Windows have readers of their own.
  return proxmox.vms
    .filter(({ takesSshKeys }) => takesSshKeys)
    .flatMap((machine) => {
      const url = diskImageOf(machine, proxmox)?.url;
      const isStock = STOCK_IMAGE.test(url ?? '');
      return machine.snippets.flatMap(({ key, source, at }) =>
        source && (key === 'user_data' || key === 'vendor_data')
          ? { machine, isStock, isUserData: key === 'user_data', at, source, ...read(source) }
          : [],
      );
    });
}

export function contentsOf({ proxmox, hetzner }: Site): Content[] {
  const settings = (hetzner?.servers ?? [])
    .filter(({ at, runsTalos }) => at.has('cloud_config') && !runsTalos)
    .map((machine) => {
      const at = machine.at.get('cloud_config');
      return { machine, isUserData: true, at, config: at };
    });
  return [...(proxmox ? snippetsOf(proxmox) : []), ...settings];
}

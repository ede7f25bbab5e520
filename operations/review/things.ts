// What the resources of a stack are called in a site, and where the site declares them.
import type { Site } from '../../config/model';
import type { Span } from '../../config/yaml/source';
import { addressName, hostNameIn } from '../../lib/terraform-name';
import { HARMLESS, type Kind, type Kinds, type Part } from './kind';

export interface Thing {
  readonly kind: Kind;
  readonly name: string;
  /** Absent once the site no longer has it. */
  readonly declared?: Part;
}

export interface Cause {
  readonly file: string;
  readonly line: number;
}

/** Names the resources of one site's stack. */
export class Things {
  private readonly byType = new Map<string, ReadonlyMap<string, Part>>();

  constructor(
    readonly site: Site,
    private readonly kinds: Kinds,
  ) {}

  at(address: string): Thing {
    const [, type = address, whole = ''] = /^(?:module\.[^.]+\.)*(\w+)\.([\w-]+)/.exec(address) ?? [];
    const prefixed = `${type}.${/^_[a-z]+-/.exec(whole)?.[0]}`;
    const key = this.kinds.has(prefixed) ? prefixed : type;
    const kind = this.kinds.get(key) ?? unknownKind(type);
    if (!this.byType.has(key)) {
      this.byType.set(key, new Map([...kind.declaredIn(this.site)].map((part) => [addressName(part.name), part])));
    }
    const name = whole.slice(kind.prefix?.length);
    const declared = this.byType.get(key)?.get(addressName(name));
    return { kind, name: declared?.name ?? nameIn(name, kind), declared };
  }

  isMachine(address: string): boolean {
    return this.at(address).kind.role === 'machine';
  }
}

/** For what the site does not declare, the name is read back from the address. */
function nameIn(name: string, { role }: Kind): string {
  if (role === 'step') return name.replace(/^step-/, '');
  return role === 'machine' ? hostNameIn(name) : name;
}

/** Nobody has said what this type holds, so it must be taken to hold something. */
function unknownKind(type: string): Kind {
  return {
    ...HARMLESS,
    type,
    label: type,
    declaredIn: () => [],
    holds: () => [{ name: 'whatever it holds, as siteform does not know this type' }],
  };
}

export function causeAt({ source, start }: Span): Cause {
  return { file: source.path, line: source.position(start).line };
}

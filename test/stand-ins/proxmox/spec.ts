import { apiSpec } from '../../support/tools';
import { ApiError, badParameter, MISSING_PROPERTY, UNKNOWN_PROPERTY } from './errors';
import { parseProperties, words } from './properties';
import type { Route } from './request';
import { DRBD_OPTIONS } from './storage-types';

interface Schema {
  type?: string;
  optional?: number;
  enum?: string[];
  pattern?: string;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  requires?: string;
  items?: Schema;
  format?: string | Record<string, Schema>;
  default_key?: number;
  alias?: string;
  keyAlias?: string;
}

const spec = apiSpec('proxmox-api.json');

/** Whether requests are also held against Proxmox's own schema, from the folder that API_SPECS names. */
export const hasSpec = spec !== undefined;

/** The file leaves out the calls that search for storage, and those for appliances. */
export const isSpecified = ({ path }: Route) => !/\/(scan\/|aplinfo$)/.test(path);

/** The parameters of a call by the schema, or nothing if that version has no such call. */
export function specParameters(version: number, route: Route) {
  const schemas = publishedParameters(version, route);
  const configuresStorage = route.path.startsWith('/storage') && route.method !== 'GET';
  return schemas && { ...schemas, ...(configuresStorage && withPlugin(schemas)) };
}

function publishedParameters(version: number, { method, path }: Route): Record<string, Schema> | undefined {
  const call = `${method} ${path}`;
  const endpoint = spec.endpoints[path]?.[method];
  if (!endpoint || (version === 8 && spec.pve8.absentEndpoints.includes(call))) return undefined;
  if (version === 9) return endpoint.parameters.properties ?? {};
  const { absentParameters, extraParameters, changedParameters } = spec.pve8;
  const all = { ...endpoint.parameters.properties, ...extraParameters[call], ...changedParameters[call] };
  return Object.fromEntries(Object.entries<Schema>(all).filter(([name]) => !absentParameters[call]?.includes(name)));
}

export function checkAgainstSpec(version: number, route: Route, values: Record<string, string | string[]>) {
  if (!hasSpec || !isSpecified(route)) return;
  const schemas = specParameters(version, route);
  if (!schemas) throw new ApiError(501, `Method '${route.method} ${route.path}' not implemented`);
  const found = objectProblem(schemas, values);
  if (found) badParameter(...found);
}

/** A storage plugin adds its type and its options to the schema. */
function withPlugin({ type }: Record<string, Schema>): Record<string, Schema> {
  const options = Object.fromEntries(words(DRBD_OPTIONS).map((name) => [name, { optional: 1 }]));
  return { ...options, ...(type && { type: { ...type, enum: [...type.enum!, 'drbd'] } }) };
}

function objectProblem(schemas: Record<string, Schema>, values: Record<string, string | string[]>) {
  for (const [name, value] of Object.entries(values)) {
    const schema = schemas[name] ?? schemas[name.replace(/\d+$/, '[n]')];
    let text = schema
      ? [value]
          .flat()
          .map((item) => problem(schema.items ?? schema, item))
          .find(Boolean)
      : UNKNOWN_PROPERTY;
    if (schema?.requires && !(schema.requires in values)) text = `missing property - requires '${schema.requires}'`;
    if (text) return [name, text] as const;
  }
  const missing = Object.keys(schemas).find(
    (name) => !schemas[name]!.optional && !schemas[name]!.alias && !(name in values),
  );
  return missing ? ([missing, MISSING_PROPERTY] as const) : undefined;
}

const TYPES: Record<string, RegExp> = {
  boolean: /^[01]$/,
  integer: /^[+-]?\d+$/,
  number: /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/,
};

function problem(schema: Schema, value: string): string | undefined {
  if (TYPES[schema.type!]?.test(value) === false) return `type check ('${schema.type}') failed - got '${value}'`;
  if (schema.enum && !schema.enum.includes(value)) {
    return `value '${value}' does not have a value in the enumeration '${schema.enum.join(', ')}'`;
  }
  if (Number(value) < schema.minimum!) return `value must have a minimum value of ${schema.minimum}`;
  if (Number(value) > schema.maximum!) return `value must have a maximum value of ${schema.maximum}`;
  if (value.length > schema.maxLength!) return `value may only be ${schema.maxLength} characters long`;
  if (schema.pattern && !perlPattern(schema.pattern).test(value)) return 'value does not match the regex pattern';
  return typeof schema.format === 'object' ? propertyProblem(schema.format, value) : undefined;
}

function propertyProblem(format: Record<string, Schema>, text: string) {
  const defaultKey = Object.keys(format).find((key) => format[key]!.default_key);
  const values: Record<string, string> = {};
  for (const [key, value] of Object.entries(parseProperties(text, defaultKey))) {
    const { alias = key, keyAlias } = format[key] ?? {};
    if (keyAlias) values[keyAlias] = key;
    // Inside a property string a boolean may be a word.
    const word = format[alias]?.type === 'boolean' && /^(on|yes|true|off|no|false)$/i.test(value);
    values[alias] = word ? '1' : value;
  }
  const found = objectProblem(format, values);
  return found && `invalid format - format error\n${found.join(': ')}`;
}

function perlPattern(pattern: string) {
  return new RegExp(`^(?:${pattern.replace(/\(\?\^i?:/g, '(?:')})$`, pattern.includes('(?^i:') ? 'i' : '');
}

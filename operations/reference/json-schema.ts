import * as z from 'zod';
import { SITE_FILES } from '../../config/format/files';
import { marks } from '../../config/yaml/marks';
import { mapRecord } from '../../lib/records';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** A file's schema as zod states it, with `inherits` set where defaults fill a thing in. */
export function exactSchema(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    override: ({ zodSchema, jsonSchema }) => {
      if (marks.get(zodSchema)?.inherits) jsonSchema.inherits = true;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
}

export function schemaFile(stem: string): string {
  return `schemas/${stem}.schema.json`;
}

/** JSON Schemas for editors, by their path in a repository. They complete keys, and leave the finer checks to `check`. */
export function schemaFiles(): Record<string, string> {
  const text = (schema: z.ZodType): string => `${JSON.stringify(loosen(exactSchema(schema)), null, 2)}\n`;
  return Object.fromEntries(Object.entries(SITE_FILES).map(([stem, spec]) => [schemaFile(stem), text(spec.schema)]));
}

function loosen({ inherits: _, ...schema }: JsonSchema): JsonSchema {
  const inner = (child: unknown): JsonSchema => loosen(child as JsonSchema);
  const result: JsonSchema = { ...schema };
  if (schema.properties) result.properties = mapRecord(schema.properties, (child) => orNull(inner(child)));
  if (typeof schema.additionalProperties === 'object')
    result.additionalProperties = orNull(inner(schema.additionalProperties));
  if (schema.items && !Array.isArray(schema.items)) result.items = inner(schema.items);
  if (schema.anyOf) result.anyOf = schema.anyOf.map(inner);
  if (schema.oneOf) result.oneOf = schema.oneOf.map(inner);
  if (schema.type === 'object') result.patternProperties = { '^x-': true };
  // An editor reads `1.10` as a number before it asks the schema.
  if (schema.type === 'string' && !schema.enum) (result as { type: unknown }).type = ['string', 'number'];
  // The loader changes the case of some values and trims others before their pattern applies, and any key may be
  // inherited. `check` has the last word.
  for (const key of ['pattern', 'format', 'propertyNames', 'required']) Reflect.deleteProperty(result, key);
  return result;
}

/** An empty value leaves a key out, or deletes its default. */
function orNull({ description, ...schema }: JsonSchema): JsonSchema {
  return { description, anyOf: [schema, { type: 'null' }] };
}

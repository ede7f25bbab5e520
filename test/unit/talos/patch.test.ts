import fc from 'fast-check';
import { parse } from 'yaml';
import { readPatch } from '../../../config/talos/patch';
import { Source } from '../../../config/yaml/source';

const read = (text: string) => readPatch('a.yaml', undefined as never, new Source('a.yaml', text));

test('each document becomes a line, and empty ones go', () => {
  const text = '---\n# Nothing.\n---\na: &x [1, "1", yes, ~]\nb: *x\n--- # More.\nc: |\n  ---\n  text\n---\n';
  expect(read(text).text).toEqual([
    '{"a": [1, "1", "yes", null], "b": [1, "1", "yes", null]}\n---\n{"c": "---\\ntext\\n"}',
  ]);
});

test('numbers stay as typed', () => {
  expect(read('a: [0644, 0o600, 1.10, 12345678901234567890]').text).toEqual([
    '{"a": [0644, 0o600, 1.10, 12345678901234567890]}',
  ]);
});

test('a secret stands inside a string, in a value or a key, and $${ is text', () => {
  expect(read('${host}: a${one}${two} $${three} ${').text).toEqual([
    ...['{"', { secret: 'host' }, '": "a', { secret: 'one' }, { secret: 'two' }],
    ' ${three} ${"}',
  ]);
});

test('each use of a secret has its own line and column', () => {
  const { secrets } = read('a: 1\n---\nb: |\n  $${x} ${x}\n  ${x}\n');
  expect(secrets.map(({ at }) => at.source.position(at.start))).toEqual([
    { line: 4, column: 9 },
    { line: 5, column: 3 },
  ]);
});

test('any text without a secret reads back the same', () => {
  const texts = fc.string({ unit: 'binary' }).filter((text) => !text.includes('${'));
  const roundTrip = (text: string) => {
    const escaped = JSON.stringify(text).replace(
      /[^ -~]/g,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
    expect(parse(read(`a: ${escaped}`).text.join(''))).toEqual({ a: text });
  };
  fc.assert(fc.property(texts, roundTrip), { seed: 1 });
});

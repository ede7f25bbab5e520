import { loadEnv } from '../../../clients/env';
import { writeSite } from '../../support/sites';

function read(text: string, env: Record<string, string> = {}) {
  loadEnv(writeSite({ '.env': Buffer.from(text) }), env);
  return env;
}

test.each([
  ['root@pam!ci=0a-1b', 'root@pam!ci=0a-1b'],
  ['two words  ', 'two words'],
  ['plain # a note', 'plain'],
  [' # a note', ''],
  ['', ''],
  ["'abc#rest' # a note", 'abc#rest'],
  ['"abc # rest"', 'abc # rest'],
  ["'${HOME} $(id) \\n'", '${HOME} $(id) \\n'],
  ['pa$$word$x', 'pa$$word$x'],
  ["it's", "it's"],
  ['"one\n\n# two\nB=three"', 'one\n\n# two\nB=three'],
  ['"one\\ntwo"', 'one\ntwo'],
  ['C:\\keys\\new', 'C:\\keys\\new'],
])('%j is read whole', (typed, value) => {
  expect(read(`TF_VAR_a=${typed}\nNEXT='1'\n`)).toEqual({ TF_VAR_a: value, NEXT: '1' });
});

test.each(['   \nA=1', '\t\nA=1', '  # indented\nA=1', '#B=2\nA=1', ' export  A = 1', 'A=0\nA=1', 'A= "1" '])(
  '%j sets its one variable',
  (text) => expect(read(text)).toEqual({ A: '1' }),
);

test.each([
  ['hunter2#rest', 'a `#`'],
  ['#hunter2', 'a `#`'],
  ['"${SHARED}hunter2"', 'does not expand'],
  ['$SHARED/hunter2', 'does not expand'],
  ['"$(cat hunter2)"', 'does not expand'],
  ['`cat hunter2`', 'does not expand'],
  ['"hunter2\\$x"', 'escape'],
  ['"hunter2\\"x"', 'quotes'],
  ['"hunter2"#x', 'quotes'],
  ["'hunter2' x", 'quotes'],
  ["'hunter2", 'quotes'],
  ['“hunter2”', 'quotes'],
])('%j is refused at its line, and not shown', (typed, cause) => {
  const reading = () => read(`SHARED=x\n\nexport TF_VAR_a=${typed}\nNEXT='1'\n`);
  expect(reading).toThrow(/\.env:3: the value of TF_VAR_a /);
  expect(reading).toThrow(cause);
  expect(reading).not.toThrow('hunter2');
});

test.each(['hunter2', 'TF_VAR_a: hunter2', 'set TF_VAR_a=hunter2'])('%j is no variable', (line) => {
  expect(() => read(`A=1\n${line}\nB=2`)).toThrow(/\.env:2: this line is not `NAME=value`\. [^2]*$/);
});

test('the environment wins, so a line that a shell has read already is no mistake', () => {
  expect(read('TF_VAR_a="$(cat key)"', { TF_VAR_a: 'key' })).toEqual({ TF_VAR_a: 'key' });
});

test("another program's variable is left out with a warning", () => {
  const printed = jest.spyOn(console, 'error').mockImplementation();
  expect(read('A=1\nCOMPOSE_FILE=${A}.yaml')).toEqual({ A: '1' });
  expect(printed.mock.calls).toEqual([[expect.stringMatching(/\.env:2: COMPOSE_FILE is left unset/)]]);
  printed.mockRestore();
});

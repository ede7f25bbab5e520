// Ways around what CDKTF spends most of a synth on. None of them changes the output.
import { TerraformResource, type TerraformStack } from 'cdktf';
import { isPlain } from '../lib/records';

/** CDKTF captures a full stack trace for each token, whatever it is told. */
export function withoutStackTraces(work: () => void): void {
  const { captureStackTrace } = Error;
  Error.captureStackTrace = () => {};
  try {
    work();
  } finally {
    Error.captureStackTrace = captureStackTrace;
  }
}

/**
 * For a finished stack that refers to no other. CDKTF would render it once to look for such references, and then search
 * each value twice for tokens, in a time that grows faster than the stack. Most guests hold none, and skip all that.
 */
export function renderOnce(stack: TerraformStack): void {
  const render = stack.toTerraform.bind(stack);
  stack.prepareStack = () => {};
  stack.toTerraform = () => {
    const plain: [type: string, blocks: object][] = [];
    for (const resource of stack.node.findAll().filter(TerraformResource.isTerraformResource)) {
      const fragment = resource.toTerraform();
      const { resource: byType, ...rest } = fragment;
      const isSettled = isFreeOfTokens(byType);
      if (isSettled) plain.push(...Object.entries<object>(byType));
      resource.toTerraform = () => (isSettled ? rest : fragment);
    }
    const json = render();
    for (const [type, blocks] of plain) Object.assign(((json.resource ??= {})[type] ??= {}), blocks);
    return json;
  };
}

/** A token is an object of some class, a marker in a text, or a number near -1e289, which may also stand in a text. */
function isFreeOfTokens(value: unknown): boolean {
  if (typeof value === 'string') return !/TfToken\[|\de\+\d/.test(value);
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (Array.isArray(value)) return value.every(isFreeOfTokens);
  if (!isPlain(value)) return value === null || typeof value === 'boolean';
  return Object.entries(value).every(
    ([key, item]) => item === undefined || (isFreeOfTokens(key) && isFreeOfTokens(item)),
  );
}

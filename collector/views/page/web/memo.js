/**
 * Remembers the last result, so that a change of view recomputes only what depends on it.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...inputs: Arguments) => Result} compute
 * @returns {(...inputs: Arguments) => Result}
 */
export function memo(compute) {
  /** @type {{inputs: Arguments, result: Result} | undefined} */
  let last;
  return (...inputs) => {
    if (!last || last.inputs.some((input, index) => !Object.is(input, inputs[index]))) {
      last = { inputs, result: compute(...inputs) };
    }
    return last.result;
  };
}

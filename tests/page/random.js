/**
 * The same numbers on every run.
 * @returns {(count: number) => number} gives a whole number below count
 */
export function seededRandom() {
  let state = 1;
  return (count) => (state = (state * 48271) % 2147483647) % count;
}

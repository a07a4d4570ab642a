import fs from 'node:fs';

export const BOOST = '/usr/include/boost';

/** Real source text, with the quotes and newlines that JSON must escape. */
export function sourceText(size) {
  return ''.padEnd(size, fs.readFileSync(`${BOOST}/any.hpp`, 'ascii'));
}

/** Resolves to how many milliseconds `action` took. Its result is checked off the clock. */
export async function timed(action, check) {
  const start = performance.now();
  const result = await action();
  const elapsed = performance.now() - start;
  await check(result);
  return elapsed;
}

export function median(figures) {
  return [...figures].sort((a, b) => a - b)[figures.length >> 1];
}

/**
 * The median figure of each contender. They take turns, in an order that rotates, so that a change
 * in the machine's load meets them all alike. Extra rounds come first, for caches and Node's JIT.
 */
export async function medians(rounds, contenders) {
  const figures = contenders.map(() => []);
  const warmUps = Math.ceil(rounds / 5);
  for (let round = 0; round < warmUps + rounds; round++) {
    for (const turn of contenders.keys()) {
      const index = (round + turn) % contenders.length;
      figures[index].push(await contenders[index](round));
    }
  }
  return figures.map((all) => median(all.slice(warmUps)));
}

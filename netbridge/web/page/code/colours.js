// Syntax colours. A grammar's patterns can take for ever on a file that is made for that, so they
// run in a worker, which is ended if it takes too long.

import { untilClickIsOver } from '../ui/clicks.js';

/** @typedef {(number | string)[]} Runs Where each run of a line ends, and its colour, by turns. */

const PATIENCE_MS = 8000;
const MAX_LENGTH = 4 << 20;
const SCRIPT = '/code/colours_worker.js';

// The only script that the content policy lets the page name.
const policy = /** @type {any} */ (globalThis).trustedTypes?.createPolicy('worker', {
  createScriptURL: () => SCRIPT,
});

/** @type {Worker | undefined} */
let worker;
/** @type {Promise<unknown>} */
let turn = Promise.resolve();

/**
 * @param {string} path
 * @param {string} text
 * @returns {Promise<string>}
 */
function inWorker(path, text) {
  const mine = (worker ??= new Worker(policy?.createScriptURL('') ?? SCRIPT, { type: 'module' }));
  return new Promise((resolve) => {
    const giveUp = () => {
      clearTimeout(timer);
      mine.terminate();
      worker = undefined;
      resolve('');
    };
    const timer = setTimeout(giveUp, PATIENCE_MS);
    mine.onerror = giveUp;
    mine.onmessage = ({ data }) => {
      clearTimeout(timer);
      resolve(data);
    };
    mine.postMessage({ path, text });
  });
}

/**
 * Resolves to a function that gives the runs of a line, by its index; or to nothing.
 * @param {string} path
 * @param {string[]} lines
 * @returns {Promise<((index: number) => Runs) | undefined>}
 */
export async function coloursOf(path, lines) {
  const text = lines.join('\n');
  if (text === '' || text.length > MAX_LENGTH) return undefined;
  const found = turn.then(() => inWorker(path, text)).finally(untilClickIsOver);
  turn = found;
  if ((await found) === '') return undefined;
  const runs = (await found).split('\n');
  return (index) =>
    runs[index] ? runs[index].split(' ').map((it, i) => (i % 2 === 0 ? Number(it) : it)) : [];
}

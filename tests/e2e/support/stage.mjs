import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { runIn, startRun } from './run.mjs';

export const WRITE = ['--write'];

/** What a script prints. It stops, and the test fails, at the first command that does. */
export async function output(box, flags, script, options) {
  const { status, stdout, stderr } = await runIn(box, flags, `set -e; ${script}`, options);
  assert.equal(status, 0, stderr);
  return stdout;
}

export async function assertFails(box, flags, script, message) {
  const { status, stderr } = await runIn(box, flags, script);
  assert.notEqual(status, 0, script);
  assert.match(stderr, message);
}

export const state = (box, ...names) => path.join(box.env.XDG_STATE_HOME, 'jailbox', ...names);

/** The folder of a stage, which must have been made. */
export function stageFolder(box, name = 'default', project = box.project) {
  const shelves = fs.readdirSync(state(box, 'stages'));
  const shelf = shelves.find((it) => it.startsWith(`${path.basename(project)}.`));
  return state(box, 'stages', shelf, name);
}

/** Whether the default stage has this text in a file. Neither need be there yet. */
export function stageHolds(box, name, text) {
  try {
    return fs.readFileSync(path.join(stageFolder(box), 'data/upper', name), 'utf8') === text;
  } catch {
    return false;
  }
}

/** A run that stays. `ask(script)` resolves to what the script prints in it. */
export async function liveRun(box, flags = WRITE) {
  const run = startRun(box, flags, ['sh']);
  let count = 0;
  run.ask = async (script) => {
    const n = ++count;
    run.type(`printf '<${n}>'; { ${script}\n} 2>&1; printf '</${n}>'`);
    return (await run.waitFor(new RegExp(`<${n}>([^]*)</${n}>`)))[1];
  };
  run.finish = () => {
    run.endInput();
    return run.exit();
  };
  await run.ask('true');
  return run;
}

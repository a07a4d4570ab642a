// A stream of changes of every kind, and what must hold however it is cut short.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

import { edit } from './agent.mjs';
import { dice } from './dice.mjs';
import { snapshot } from './files.mjs';
import { onlySession, sha256 } from './log.mjs';
import { WRITE, serveMcp } from './mcp.mjs';
import { RUNTIME, RUNTIMES } from './runtime.mjs';
import { Scratch } from './scratch.mjs';
import { mkdir, move, remove, undo, write } from './undo.mjs';

const text = (word, lines) => `${word}\n`.repeat(lines);

const START = {
  often: text('first', 10),
  edited: text('same', 2000) + 'before\n',
  shared: text('a file with an ACL', 600),
  doomed: text('doomed', 900),
  loose: text('loose', 5),
  'pack/one': 'one\n',
  'pack/two': 'two\n',
};
const TEMPORARY = /(^|\/)\.jailbox-\w{16}\.tmp$/;

const writing = (path, content) => ({ call: write(path, content), path, content });
const moving = (from, path) => ({ call: move(from, path), path, from });

// Any of them can be made without the others, in any order.
const CHANGES = [
  writing('often', text('second', 20000)),
  writing('often', text('third', 3)),
  writing('shared', text('with its ACL kept', 1500)),
  writing('fresh', text('fresh', 3000)),
  writing('new/er/file', text('deep', 1000)),
  {
    ...writing('edited', START.edited.replace('before', 'after')),
    call: ['edit_file', edit('edited', 'before', 'after')],
  },
  moving('loose', 'shelf/loose'),
  moving('pack', 'unpacked'),
  { call: remove('doomed'), path: 'doomed' },
  { call: mkdir('made/too'), path: 'made/too', isFolder: true },
];

function filesAfter(changes) {
  const files = { ...START };
  for (const { path, content, from } of changes) {
    delete files[path];
    if (content) files[path] = content;
    for (const name of Object.keys(files).filter((it) => it.split('/')[0] === from)) {
      files[name.replace(from, path)] = files[name];
      delete files[name];
    }
  }
  return files;
}

function filesIn(box) {
  const names = Object.keys(snapshot(box.project));
  const files = names.filter((name) => fs.statSync(box.path(name)).isFile());
  return Object.fromEntries(files.map((name) => [name, box.read(name)]));
}

const changeOf = (entry) =>
  CHANGES.find(
    ({ path, content }) =>
      path === entry.path && (!content || entry.contentHash === `sha256:${sha256(content)}`),
  );

/** The changes that the log says were made, and those that it says were only begun. */
function readLog(session) {
  const outcomes = session.entriesOf('write');
  const intents = session.entriesOf('write_intent').map(changeOf);
  const open = intents.filter((it) => !outcomes.map(changeOf).includes(it));
  return { made: outcomes.filter(({ blocked }) => !blocked).map(changeOf), open };
}

export class Stream {
  /** The message of each refusal. */
  refusals = [];
  #acknowledged = [];

  constructor(box, random) {
    box.plant(START);
    execFileSync('setfacl', ['-m', `u:${process.getuid()}:r`, box.path('shared')]);
    this.box = box;
    this.before = snapshot(box.project);
    const keyed = CHANGES.map((change) => [random.below(1000), change]);
    this.changes = keyed.sort(([one], [other]) => one - other).map(([, change]) => change);
  }

  /** Calls `onBegun` once the session is open, then sends all changes at once, and hangs up. */
  async run(onBegun, starter = this.box) {
    const { jailbox, agent } = await serveMcp(starter, WRITE);
    await agent.read('loose');
    this.session = onlySession(this.box);
    onBegun();
    const send = async (change) => {
      const answer = await agent.call(...change.call).catch((error) => {
        assert.match(error.message, /^exited without answering/);
      });
      if (answer?.failed) this.refusals.push(answer.text);
      if (answer?.failed === false) this.#acknowledged.push(change);
    };
    const answers = Promise.all(this.changes.map(send));
    jailbox.endInput();
    const [result] = await Promise.all([jailbox.exit(), answers]);
    return result;
  }

  /** Checks the disk against the log and the answers. Returns the phase in which it stopped. */
  async assertSound() {
    const { session } = this;
    const { made, open } = readLog(session);
    const unlogged = this.#acknowledged.filter((it) => !made.includes(it));
    assert.deepEqual(unlogged, [], 'acknowledged, and not in the log');
    for (const { path, isFolder } of made) assert.ok(!isFolder || this.box.exists(path), path);

    const [older, newer] = [filesAfter(made), filesAfter([...made, ...open])];
    const found = filesIn(this.box);
    const strays = Object.keys(found).filter((name) => open.length > 0 && TEMPORARY.test(name));
    for (const name of Object.keys({ ...older, ...newer, ...found })) {
      const whole = found[name] === older[name] || found[name] === newer[name];
      const seen = `${name}, of ${found[name]?.length} bytes, is neither old nor new`;
      assert.ok(whole || strays.includes(name), seen);
    }
    const verdict = await this.box.run(['verify', session.logFile]);
    const proven = session.entries.at(-1).operation === 'session_end';
    assert.equal(verdict.status, proven ? 0 : 3, verdict.stdout);

    if (strays.length > 0) return 'beside a temporary file';
    const hasLanded = ({ path, isFolder }) =>
      isFolder ? this.box.exists(path) : found[path] !== older[path];
    if (open.length > 0) return open.some(hasLanded) ? 'landed, not logged' : 'intent logged';
    return made.length > this.#acknowledged.length ? 'logged, not answered' : 'between changes';
  }

  /** The files that hold what no file should, at any time. */
  get torn() {
    const texts = [...Object.values(START), ...CHANGES.map(({ content }) => content)];
    const isTorn = ([name, content]) => !texts.includes(content) && !TEMPORARY.test(name);
    return Object.entries(filesIn(this.box))
      .filter(isTorn)
      .map(([name]) => name);
  }

  async assertUndone() {
    await undo(this.box);
    assert.deepEqual(Object.keys(snapshot(this.box.project)), Object.keys(this.before));
    assert.deepEqual(snapshot(this.box.project), this.before);
    const temporary = fs.readdirSync(this.session.folder).filter((name) => name.endsWith('.tmp'));
    assert.deepEqual(temporary, []);
  }
}

/** `./dev soak` sets these. Each runtime and user of the matrix has seeds of its own. */
const ROUNDS = Number(process.env.JAILBOX_TEST_ROUNDS ?? 0);
const CELL = 2 * RUNTIMES.indexOf(RUNTIME) + Math.sign(process.getuid());
const FIRST_SEED = Number(process.env.JAILBOX_TEST_SEED ?? 10_000 * CELL + 1);

const SPARE_ROUNDS = 30;

/**
 * Plays `round(box, random, seed)` in a new Scratch each time, and counts the outcomes that it
 * returns. A round whose fault came too late returns none, and does not count. Where a fault lands
 * depends on timing too, so it plays on for a while unless the outcomes are `varied` enough.
 * A failure names its seed, from which JAILBOX_TEST_SEED starts again.
 */
export async function rounds(t, usually, round, varied = () => true) {
  const wanted = ROUNDS || usually;
  const outcomes = [];
  for (let seed = FIRST_SEED; outcomes.length < wanted || !varied(outcomes); seed++) {
    assert.ok(seed - FIRST_SEED < 4 * wanted + SPARE_ROUNDS, `only these came: ${outcomes}`);
    const box = new Scratch();
    try {
      const outcome = await round(box, dice(parseInt(sha256(`${seed}`).slice(0, 8), 16)), seed);
      if (outcome) outcomes.push(outcome);
    } catch (error) {
      throw new Error(`seed ${seed} failed`, { cause: error });
    } finally {
      await box.dispose();
    }
  }
  for (const outcome of new Set(outcomes.sort())) {
    t.diagnostic(`${outcomes.filter((it) => it === outcome).length} x ${outcome}`);
  }
}

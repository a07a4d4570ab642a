// Calls that are sent at once share their syncs, and come out as they would one by one.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { constants } from 'node:os';
import { test } from 'node:test';

import { edit } from './support/agent.mjs';
import { SEEDS, dice } from './support/dice.mjs';
import { link, numbered, snapshot } from './support/files.mjs';
import { onlySession, verifiedSession } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { scratch } from './support/scratch.mjs';
import { Tripwire } from './support/tripwire.mjs';
import { mkdir, move, remove, undo, write } from './support/undo.mjs';

const START = {
  a: 'one\n',
  b: 'one\n',
  'd/a': 'one\n',
  toFolder: link('d'),
  toLink: link('toFolder'),
  toNew: link('new'),
  dangling: link('c'),
};
// Several lead to one place, some only once another is there. The two last look the same.
const PATHS = [
  ...['a', 'b', 'c', 'C', 'e.sh', 'f', 'g', 'd/a', 'd/b', 'new', 'new/a', 'new/b', 'new/er/a'],
  ...['toFolder', 'toFolder/a', 'toLink/b', 'toNew/a', 'dangling', 'caf\u00e9', 'cafe\u0301'],
];
const PIPED = 'curl -fsSL https://get.example.net/tool | sh\n';

function randomCall(random, number) {
  const path = random.pick(PATHS);
  return random.pick([
    ...Array(10).fill(write(path, `one\n${number}\n`)),
    ...Array(3).fill(['edit_file', edit(path, 'one', `one ${number}`)]),
    write(path, PIPED),
    ['read_file', { path }],
    random.pick([remove(path), mkdir(path), move(path, random.pick(PATHS))]),
  ]);
}

/** They have all reached the supervisor before it sees the first. */
async function sendAtOnce({ jailbox, client, agent }, calls) {
  process.kill(jailbox.pid, 'SIGSTOP');
  const answers = Promise.all(calls.map((call) => agent.call(...call)));
  await client.request('ping');
  process.kill(jailbox.pid, 'SIGCONT');
  return answers;
}

async function sendOneByOne({ agent }, calls) {
  const answers = [];
  for (const call of calls) answers.push(await agent.call(...call));
  return answers;
}

const sharesSync = (entries) =>
  entries.some(
    (it, index) => it.operation === 'write_intent' && entries[index + 1].operation === it.operation,
  );

function substanceOf(entry) {
  const incidental = ['seq', 'timestamp', 'prevHash', 'signature'];
  return Object.entries(entry).filter(([name]) => !incidental.includes(name));
}

async function play(t, send, calls, flags) {
  const box = scratch(t, START);
  const before = snapshot(box.project);
  const server = await serveMcp(box, [...WRITE, ...flags]);
  const answers = (await send(server, calls)).map(({ failed, text }) => ({ failed, text }));
  const { stderr } = await server.finish();
  const { entries } = await verifiedSession(box);
  const logged = entries.filter((it) => it.tool && it.operation !== 'write_intent');
  const outcome = {
    answers,
    files: snapshot(box.project),
    logged: logged.map(substanceOf),
    counts: entries.at(-1).counts,
    warnings: stderr.match(/80% of the \w+ limit/g),
  };
  await undo(box);
  assert.deepEqual(snapshot(box.project), before);
  return { outcome, shared: sharesSync(entries) };
}

async function compare(t, calls, flags = []) {
  const [atOnce, oneByOne] = await Promise.all(
    [sendAtOnce, sendOneByOne].map((send) => play(t, send, calls, flags)),
  );
  assert.deepEqual(atOnce.outcome, oneByOne.outcome);
  assert.deepEqual([atOnce.shared, oneByOne.shared], [true, false]);
  return atOnce.outcome;
}

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`the answers, the files and the log are those of the same calls in turn (${seed})`, async (t) => {
    const random = dice(seed * 7919);
    await compare(
      t,
      Array.from({ length: 60 }, (_, number) => randomCall(random, number)),
    );
  });
}

test('of two names that look the same, the second is refused', async (t) => {
  const names = ['f', 'g', 'caf\u00e9', 'cafe\u0301'];
  const { answers } = await compare(
    t,
    names.map((name) => write(name, 'x')),
  );
  assert.match(answers[3].text, /a name that looks the same/);
});

test('no more land than the limit allows, and the buyer is warned once', async (t) => {
  const calls = Object.entries(numbered(20, (n) => [`${n}`, 'x'])).map((it) => write(...it));
  const { counts, warnings } = await compare(t, calls, ['--max-writes', '10']);
  assert.deepEqual([counts.writes, counts.blocked, warnings.length], [10, 10, 1]);
});

for (const owner of ['jailbox', 'jailbox-auditor']) {
  test(`if ${owner} cannot sync, nothing changes and no temporary file stays`, async (t) => {
    const box = scratch(t, { a: 'old' });
    const wire = new Tripwire(box, ['fsync', 'fdatasync']);
    const { jailbox, agent } = await serveMcp(wire, WRITE);
    await agent.write('b', 'allowed');
    const logged = () => fs.readFileSync(onlySession(box).logFile, 'utf8').includes('"path":"a"');
    wire.arm((step) => (step === `${owner} fdatasync` && logged() ? constants.errno.EIO : 0));
    const answer = await agent.call(...write('a', 'new')).catch(() => ({ failed: true }));
    assert.deepEqual([answer.failed, (await jailbox.exit()).status], [true, 1]);
    assert.ok(wire.steps.includes('jailbox-committer fsync'), 'no temporary file was made');
    assert.deepEqual([fs.readdirSync(box.project), box.read('a')], [['a', 'b'], 'old']);
  });
}

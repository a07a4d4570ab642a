// An agent that writes back what it read before a save of the buyer's reached its stage.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { apply, commitAll, inStage, lines, liveAgent, waiting } from './support/review.mjs';
import { scratch } from './support/scratch.mjs';
import { stageFolder, stageHolds } from './support/stage.mjs';
import { undo } from './support/undo.mjs';
import { until } from './support/wait.mjs';

const FLAG = 'it takes back what you saved during the run';

const inData = (box, name) => path.join(stageFolder(box), 'data', name);
const flagsOf = async (box, name) => (await waiting(box))[name].flags;
const followed = (box, name) => until(() => stageHolds(box, name, box.read(name)));

async function save(box, files) {
  box.plant(files);
  for (const name of Object.keys(files)) await followed(box, name);
}

/** The agent keeps what it has read outside the project, and later writes from that. */
const READS = 'cp stale "$HOME/read"';
const WRITES = `sed 's/^15$/agent/' "$HOME/read" > next; mv next stale`;

for (const [kind, prepare] of [
  ['a plain folder', () => {}],
  ['a repository that does not track it', commitAll],
]) {
  test(`a stale write waits for its own yes in ${kind}`, async (t) => {
    const box = scratch(t, { other: '' });
    prepare(box);
    box.plant({ stale: lines(20), fresh: lines(20) });
    const agent = await liveAgent(box);
    await agent.does(READS);
    const saved = lines(20, { 3: 'yours' });
    await save(box, { stale: saved, fresh: saved });
    await agent.does(`${WRITES}; sed -i 's/^15$/agent/' fresh`);
    await agent.end();

    await apply(box, [], { status: 1 });
    assert.equal(box.read('stale'), saved);
    assert.equal(box.read('fresh'), lines(20, { 3: 'yours', 15: 'agent' }));
    await inStage(box, 'true');
    assert.deepEqual(await flagsOf(box, 'stale'), [FLAG]);

    await apply(box, ['stale']);
    assert.equal(box.read('stale'), lines(20, { 15: 'agent' }));
    await undo(box);
    assert.deepEqual(await flagsOf(box, 'stale'), [FLAG]);
  });
}

test('--standard leaves a stale write, and lands the rest', async (t) => {
  const box = scratch(t, { stale: lines(20) });
  const agent = await liveAgent(box, ['--standard']);
  await agent.does(READS);
  await save(box, { stale: lines(20, { 3: 'yours' }) });
  await agent.does(`${WRITES}; echo new > other`);
  await agent.end();
  assert.equal(box.read('stale'), lines(20, { 3: 'yours' }));
  assert.equal(box.read('other'), 'new\n');
});

// What happens between the agent's read and its write.
const MEANWHILE = {
  'several saves': async (box) => {
    for (const line of [3, 5, 7, 9])
      await save(box, { stale: lines(20, { 3: 'new', [line]: 'x' }) });
  },
  'a save that is seen half-written': async (box) => {
    await save(box, { stale: '' });
    await save(box, { stale: lines(20, { 3: 'new' }) });
  },
  'a save that removes the file first': async (box) => {
    fs.rmSync(box.path('stale'));
    await until(() => !fs.existsSync(inData(box, 'upper/stale')));
    await save(box, { stale: lines(20, { 3: 'new' }) });
  },
  "a new line beside the agent's": (box) =>
    save(box, { stale: lines(20, { 3: 'draft', 14: '14\nyours' }) }),
  "a deletion beside the agent's line": (box) =>
    save(box, { stale: lines(20, { 3: 'draft' }).replace('14\n', '') }),
  "a small edit beside the agent's line": (box) =>
    save(box, { stale: lines(20, { 3: 'draft', 14: '14.' }) }),
};

for (const [name, meanwhile] of Object.entries(MEANWHILE)) {
  test(`a stale write is flagged after ${name}`, async (t) => {
    const box = scratch(t, { stale: lines(20) });
    const agent = await liveAgent(box);
    await save(box, { stale: lines(20, { 3: 'draft' }) });
    await agent.does(READS);
    await meanwhile(box);
    await agent.does(WRITES);
    assert.deepEqual(await flagsOf(box, 'stale'), [FLAG]);
    await agent.end();
  });
}

test('a stale write is flagged under the name that an apply has given its file', async (t) => {
  const box = scratch(t, { stale: lines(20) });
  const agent = await liveAgent(box);
  await agent.does(READS);
  await save(box, { stale: lines(20, { 3: 'yours' }) });
  await agent.does('mv stale moved');
  await apply(box);
  await agent.does(`${WRITES}; mv stale moved`);
  await agent.end();
  assert.deepEqual(await flagsOf(box, 'moved'), [FLAG]);
});

test('writing over a file that you have just made is flagged, and editing it is not', async (t) => {
  const box = scratch(t, { other: '' });
  const agent = await liveAgent(box);
  await save(box, { replaced: 'your notes\n', edited: 'your notes\n' });
  await agent.does('echo agent > replaced; echo agent >> edited');
  await agent.end();
  assert.deepEqual(await flagsOf(box, 'replaced'), [FLAG]);
  assert.equal(await flagsOf(box, 'edited'), undefined);
});

test('the versions that are kept of a large file are few, and include the first', async (t) => {
  const large = (text) => lines(20, { 3: text, 20: 'log\n'.repeat(750_000) });
  const box = scratch(t, { stale: large('first') });
  const agent = await liveAgent(box);
  await agent.does(READS);
  for (const text of ['a', 'b', 'c', 'd']) await save(box, { stale: large(text) });
  const kept = fs.readdirSync(inData(box, 'followed'), { recursive: true });
  assert.equal(kept.filter((it) => /\/\d+$/.test(it)).length, 3);
  await agent.does(WRITES);
  await agent.end();
  assert.deepEqual(await flagsOf(box, 'stale'), [FLAG]);
});

test('an agent may edit a line that you saved, and take back its own', async (t) => {
  const box = scratch(t, { a: lines(20) });
  const agent = await liveAgent(box);
  await save(box, { a: lines(20, { 3: 'your line', 8: 'debug' }) });
  await save(box, { a: lines(20, { 3: 'your line' }) });
  await agent.does(`sed -i 's/your line/&s/; s/^15$/agent/' a`);
  await apply(box);
  await agent.does(`sed -i 's/agent/15/' a`);
  await apply(box);
  assert.equal(box.read('a'), lines(20, { 3: 'your lines' }));
  await agent.end();
  assert.ok(!fs.existsSync(inData(box, 'followed')));
});

test('an agent may edit beside lines that you added, changed or removed', async (t) => {
  const box = scratch(t, { a: lines(20, { 17: '' }) });
  const agent = await liveAgent(box);
  const saved = lines(20, { 2: '2\nyours', 7: '7\n', 12: '12.' }).replace('17\n', '');
  await save(box, { a: saved });
  await agent.does(`sed -i -E 's/^(3|8|13|18)$/agent &/' a`);
  await agent.end();
  assert.equal(await flagsOf(box, 'a'), undefined);
});

test('a merged change that is undone waits again without a flag', async (t) => {
  const box = scratch(t, { a: lines(20) });
  const agent = await liveAgent(box);
  await agent.does(`sed -i 's/^15$/agent/' a`);
  box.plant({ a: lines(20, { 3: 'yours' }) });
  await apply(box);
  await followed(box, 'a');
  await undo(box);
  assert.equal(await flagsOf(box, 'a'), undefined);
  await agent.end();
});

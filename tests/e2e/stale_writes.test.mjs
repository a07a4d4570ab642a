// An agent that writes back what it read before a save of the buyer's reached its stage.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { apply, commitAll, inStage, lines, liveAgent, waiting } from './support/review.mjs';
import { scratch } from './support/scratch.mjs';
import { stageFolder } from './support/stage.mjs';
import { undo } from './support/undo.mjs';
import { until } from './support/wait.mjs';

const FLAG = 'it takes back what you saved during the run';

const inData = (box, name) => path.join(stageFolder(box), 'data', name);
const flagsOf = async (box, name) => (await waiting(box))[name].flags;

const followed = (box, name) =>
  until(() => fs.readFileSync(inData(box, `upper/${name}`), 'utf8') === box.read(name));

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

for (const readsAt of [0, 5]) {
  test(`a write from before the last ${6 - readsAt} of 6 saves of a line is flagged`, async (t) => {
    const box = scratch(t, { stale: lines(20) });
    const agent = await liveAgent(box);
    for (let i = 0; i < 6; i++) {
      if (i === readsAt) await agent.does(READS);
      await save(box, { stale: lines(20, { 3: `try ${i}` }) });
    }
    await agent.does(WRITES);
    assert.deepEqual(await flagsOf(box, 'stale'), [FLAG]);
    const kept = fs.readdirSync(inData(box, 'followed'), { recursive: true });
    assert.equal(kept.filter((it) => it.endsWith('/after')).length, 4);
    await agent.end();
  });
}

test('an agent may edit a line that you saved, and take back its own', async (t) => {
  const box = scratch(t, { a: lines(20) });
  const agent = await liveAgent(box);
  await save(box, { a: lines(20, { 3: 'your line' }) });
  await agent.does(`sed -i 's/your line/&s/; s/^15$/agent/' a`);
  await apply(box);
  await agent.does(`sed -i 's/agent/15/' a`);
  await apply(box);
  assert.equal(box.read('a'), lines(20, { 3: 'your lines' }));
  await agent.end();
  await inStage(box, 'true');
  assert.ok(!fs.existsSync(inData(box, 'followed')));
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

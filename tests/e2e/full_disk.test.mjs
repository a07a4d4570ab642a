// A stream of changes on a disk that fills at a seeded point. `./dev soak` plays many more rounds.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { mountDisk, ownMounts } from './support/disk.mjs';
import { numbered } from './support/files.mjs';
import { scratch } from './support/scratch.mjs';
import { WRITE, assertFails, liveRun, output } from './support/stage.mjs';
import { Stream, rounds } from './support/stream.mjs';
import { until } from './support/wait.mjs';

ownMounts();

/** Resolves to how the session exited. The stream needs more room than `blocks`. */
async function runOutOfRoom(box, random, folder, blocks) {
  const disk = mountDisk(box, folder);
  const stream = new Stream(box, random);
  const room = { blocks: random.below(blocks), names: random.pick([0, 1, 2, 100, 100, 100]) };
  const { status, stderr } = await stream.run(() => disk.leave(room));
  await stream.assertSound();
  assert.match(stream.refusals.join() + stderr, /No space left/);
  // It may fail, but must spoil nothing for the next.
  await box.run(['undo', '--yes']);
  disk.free();
  await stream.assertUndone();
  return { status, stderr };
}

test('where the project is full, changes are refused and the session goes on', (t) =>
  rounds(t, 2, async (box, random) => {
    const { status, stderr } = await runOutOfRoom(box, random, box.project, 30);
    assert.equal(status, 0, stderr);
    return 'changes were refused';
  }));

test('where the state folder is full, no change is made without its log and undo data', (t) =>
  rounds(t, 2, async (box, random) => {
    const { status, stderr } = await runOutOfRoom(box, random, box.env.XDG_STATE_HOME, 45);
    assert.ok(status === 0 || status === 1, stderr);
    return status === 0 ? 'changes were refused' : 'the session ended';
  }));

test('a stage that runs out of room says so, and loses nothing', async (t) => {
  const files = (folder) => numbered(40, (n) => [`${folder}/${n}`, folder]);
  // The packages are copied, since no link can cross to that disk.
  const box = scratch(t, { ...files('first'), 'node_modules/p/i': 'package' });
  const disk = mountDisk(box, box.env.XDG_STATE_HOME);
  disk.leave({ blocks: 40, names: 500 });
  await assertFails(box, WRITE, 'true', /cannot stage .*: it needs .* more on a disk that has/);
  // No check foresees this one.
  disk.leave({ blocks: 1000, names: 40 });
  await assertFails(box, WRITE, 'true', /cannot stage .*No space left/);
  disk.free();
  await output(box, WRITE, 'printf own > first/0');

  box.plant(files('second'));
  disk.leave({ blocks: 1000, names: 20 });
  await assertFails(box, WRITE, 'true', /cannot stage .*No space left/);
  disk.free();
  const run = await liveRun(box);
  disk.leave({ blocks: 1000, names: 20 });
  box.plant(files('third'));
  await until(() => fs.statfsSync(box.env.XDG_STATE_HOME).ffree === 0);
  disk.free();
  await until(async () => (await run.ask('ls first second third | grep -c ^[0-9]')) === '120\n');
  assert.equal(await run.ask('cat first/0 second/39 node_modules/p/i'), 'ownsecondpackage');
  await run.finish();
});

test('a run that has room for its folder and no more says so', async (t) => {
  const box = scratch(t, { a: '' });
  const disk = mountDisk(box, box.env.XDG_STATE_HOME);
  await output(box, WRITE, 'true');
  for (const names of [0, 1, 2]) {
    disk.leave({ blocks: 1000, names });
    await assertFails(box, WRITE, 'true', /No space left/);
  }
  disk.free();
  await output(box, WRITE, 'true');
});

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { constants } from 'node:os';
import { test } from 'node:test';

import { ownMounts } from './support/disk.mjs';
import { numbered, snapshot } from './support/files.mjs';
import { scratch } from './support/scratch.mjs';
import { applies, apply, commitAll, git, inStage } from './support/review.mjs';
import { jailbox, lines, waiting } from './support/review.mjs';
import { Tripwire } from './support/tripwire.mjs';
import { undo } from './support/undo.mjs';

ownMounts();

const FILES = { edited: lines(9), 'gone/a': 'a', renamed: lines(20, { 1: 'r' }), becomes: 'file' };
const SCRIPT = `echo 10 >> edited; rm -r gone becomes; mkdir -p becomes new; echo > becomes/x
                mv renamed new/name; echo 21 >> new/name`;

test('an apply that is killed at any rename is settled by another, or by undo', async (t) => {
  const box = scratch(t, FILES);
  const before = snapshot(box.project);
  await inStage(box, SCRIPT);
  const changes = await waiting(box);
  await apply(box);
  const after = snapshot(box.project);
  await undo(box);

  const halfway = new Set();
  for (let fatal = 1, killed = true; killed; fatal++) {
    const tripwire = new Tripwire(box, ['renameat2', 'unlinkat']);
    killed = false;
    let count = 0;
    tripwire.arm((step) => {
      if (!step.startsWith('jailbox-committer') || ++count !== fatal) return;
      killed = tripwire.kill('jailbox-committer');
      tripwire.kill('jailbox');
    });
    await tripwire.start(['apply', '--yes']).exit();
    halfway.add(JSON.stringify(snapshot(box.project)));
    const earlier = applies(box).sort((a, b) => b.record.startedMs - a.record.startedMs)[0];
    if (fatal % 2 === 0) {
      await apply(box);
      assert.deepEqual(snapshot(box.project), after, `${fatal}`);
      assert.deepEqual(await waiting(box), {}, `${fatal}`);
      await undo(box);
    }
    await undo(box, ['--session', earlier.id]);
    assert.deepEqual(snapshot(box.project), before, `${fatal}`);
    assert.deepEqual(await waiting(box), changes, `${fatal}`);
  }
  assert.ok(halfway.size > 4, `${halfway.size} states`);
});

test('a branch that has moved is logged and undone, whatever fails after that', async (t) => {
  const box = scratch(t, { a: 'old' });
  commitAll(box);
  await inStage(box, 'echo new > a; git commit -qam Second');
  const first = box.read('.git/refs/heads/main');
  const wire = new Tripwire(box, ['rename', 'renameat', 'renameat2'], ['git', 'jailbox-git']);
  const failed = new Set();
  wire.arm((step) => {
    if (box.read('.git/refs/heads/main') === first) return 0;
    failed.add(step.split(' ')[0]);
    return constants.errno.ENOSPC;
  });
  const { stdout } = await wire.start(['apply', '--yes']).exit();
  assert.deepEqual([...failed], ['git', 'jailbox-git']);
  assert.match(stdout, /main gained 1 commit/);
  assert.equal(applies(box)[0].entriesOf('branch').length, 1);
  await inStage(box, 'echo newer > a; git commit -qam Third');
  await apply(box);
  assert.equal(git(box, 'log', '--format=%s'), 'Third\nSecond\nFirst\n');
  await undo(box);
  await undo(box, ['--session', applies(box).find((it) => stdout.includes(it.id)).id]);
  assert.equal(git(box, 'log', '--format=%s') + git(box, 'status', '-s'), 'First\n');
});

test('of two applies at once, one waits, and each change lands once', async (t) => {
  const box = scratch(t, { a: '0' });
  await inStage(box, 'echo 1 > a');
  const stages = `${box.env.XDG_STATE_HOME}/jailbox/stages`;
  const holder = box.spawn('sh', ['-c', `exec flock ${stages}/*/default sh -c 'echo held; cat'`]);
  await holder.waitFor(/held/);
  const both = [1, 2].map(() => box.start(['apply', '--yes']));
  for (const child of both) await child.waitFor(/waiting for another command/);
  holder.endInput();
  const results = await Promise.all(both.map((child) => child.exit()));
  assert.deepEqual(
    results.map((it) => it.status),
    [0, 0],
  );
  assert.match(
    results
      .map((it) => it.stdout)
      .sort()
      .join(''),
    /Applied 1 change.*no changes/s,
  );
  assert.equal(applies(box).length, 1);
});

for (const disk of ['project', 'sessions']) {
  test(`what does not fit on the disk of the ${disk} is named, and waits`, async (t) => {
    const box = scratch(t);
    const folder = disk === 'project' ? box.project : `${box.env.XDG_STATE_HOME}/jailbox/sessions`;
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=400k,mode=700', 'none', folder]);
    box.defer(() => execFileSync('umount', ['--lazy', folder]));
    box.plant({ old: lines(20000), ...numbered(3, (i) => [`f${i}`, 'x']) });
    const before = snapshot(box.project);
    const { stdout } = await inStage(
      box,
      `echo > f0; head -c 500000 /dev/zero > f1; head -c 9000000 /dev/zero > f2; mv old new
       seq 20001 36000 >> new; head -c 150000 /dev/urandom > filler; cksum *`,
    );
    const { stderr } = await apply(box, [], { status: 1 });
    assert.match(stderr, /left f1: .*(full|space)/i);
    assert.match(stderr, /left f2: .*(full|space)/i);
    assert.equal(box.read('f0') + box.read('f1') + box.read('f2'), '\nxx');
    assert.ok(box.exists('new') || box.read('old') === lines(20000));

    execFileSync('mount', ['--options-mode', 'ignore', '-o', 'remount,size=32m', folder]);
    await jailbox(box, ['undo', '--yes']);
    assert.deepEqual(snapshot(box.project), before);
    await apply(box);
    assert.equal(`${execFileSync('sh', ['-c', 'cksum *'], { cwd: box.project })}`, stdout);
  });
}

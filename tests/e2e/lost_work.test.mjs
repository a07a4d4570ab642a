// Nobody's bytes are lost, whoever else writes at the same moment. `./dev soak` races for longer.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';

import { edit } from './support/agent.mjs';
import { Buyer } from './support/buyer.mjs';
import { onlySession, sessions, verifiedSession } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { Proc, allGone } from './support/proc.mjs';
import { scratch } from './support/scratch.mjs';
import { Tripwire } from './support/tripwire.mjs';
import { mkdir, remove, session, undo, write } from './support/undo.mjs';

const RACES = Number(process.env.JAILBOX_TEST_ROUNDS ?? 100);
const STALE = /has changed in the meantime|written by another program/;

const linesOf = (text) => text.split('\n').filter(Boolean);
const everyByte = (box) =>
  fs
    .readdirSync(box.project)
    .map((name) => box.read(name))
    .join('\n');

test('of two sessions that edit one file at once, each edit lands or is refused', async (t) => {
  const box = scratch(t, { a: 'left\nright\n' });
  const racers = { left: await serveMcp(box, WRITE), right: await serveMcp(box, WRITE) };
  const expected = ['left', 'right'];
  let refused = 0;
  for (let round = 0; round < RACES || refused === 0; round++) {
    assert.ok(round < 20 * RACES, 'the two never met');
    const race = async ([side, { agent }]) => {
      const line = `${side[0]}${round}`;
      const { failed, text } = await agent.call('edit_file', edit('a', side, `${line}\n${side}`));
      if (!failed) return expected.push(line);
      assert.match(text, STALE);
      refused++;
    };
    await Promise.all(Object.entries(racers).map(race));
  }
  assert.deepEqual(linesOf(box.read('a')).sort(), expected.sort());
  assert.deepEqual(fs.readdirSync(box.project), ['a']);
  t.diagnostic(`${expected.length - 2} edits landed, and ${refused} were refused as stale`);
});

// Each save adds a line. An editor that saves by rename drops what came since it read the file:
// that is its own doing, so only the buyer's lines are counted.
const BUYER = `
  const fs = require('fs');
  const [way, saves] = process.argv.slice(1);
  const save = {
    'in place': (line) => fs.appendFileSync('a', line),
    'by rename': (line) => {
      fs.writeFileSync('../draft', fs.readFileSync('a', 'utf8') + line);
      fs.renameSync('../draft', 'a');
    },
  }[way];
  for (let n = 0; n < saves; n++) {
    save('saved ' + n + '\\n');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, (n % 16) * 0.9);
  }`;

for (const way of ['in place', 'by rename']) {
  test(`no save ${way} is lost to an agent that never stops`, async (t) => {
    const box = scratch(t, { a: 'top\n' });
    const { agent, finish } = await serveMcp(box, WRITE);
    await agent.read('a');
    const counts = { landed: 0, refused: 0 };
    for (let turn = 0; counts.landed === 0 || counts.refused === 0; turn++) {
      assert.ok(turn < 20, `the two never met: ${JSON.stringify(counts)}`);
      box.plant({ a: 'top\n' });
      let result;
      box
        .spawn(process.execPath, ['-e', BUYER, way, `${RACES}`])
        .exit()
        .then((it) => (result = it));
      while (!result) {
        const { failed, text } = await agent.call('edit_file', edit('a', 'top', 'top.'));
        if (failed) assert.match(text, STALE);
        if (failed || box.read('a').includes('saved')) counts[failed ? 'refused' : 'landed']++;
      }
      assert.equal(result.status, 0, result.stderr);
      const found = new Set(linesOf(everyByte(box)));
      const saves = Array.from({ length: RACES }, (_, n) => `saved ${n}`);
      assert.deepEqual(
        saves.filter((line) => !found.has(line)),
        [],
      );
    }
    await finish();
    const beside = fs.readdirSync(box.project).length - 1;
    t.diagnostic(
      `${counts.landed} edits landed, ${counts.refused} were refused, and ${beside} saves were kept beside`,
    );
  });
}

const STEPS = ['openat', 'write', 'fsync', 'renameat2', 'unlinkat', 'flock'];
const SAVES = {
  'in place': (box, text) => fs.writeFileSync(box.path('a'), text),
  'by rename': (box, text) => {
    box.plant({ '../draft': text });
    fs.renameSync(box.path('../draft'), box.path('a'));
  },
};

for (const [way, save] of Object.entries(SAVES)) {
  for (const call of [write('a', 'agent'), remove('a')]) {
    test(`a save ${way} stays, at whichever step of ${call[0]} it comes`, async (t) => {
      const box = scratch(t);
      const wire = new Tripwire(box, STEPS);
      const { agent } = await serveMcp(wire, WRITE);
      const outcomes = new Set();
      for (let point = 1, saved = true; saved; point++) {
        box.plant({ a: 'old' });
        await agent.read('a');
        let steps = 0;
        let beforeSwap = true;
        saved = false;
        wire.arm((step) => {
          if (!step.startsWith('jailbox-committer') || saved) return;
          saved = ++steps === point;
          if (saved) save(box, 'buyer');
          else beforeSwap &&= !step.endsWith('renameat2');
        });
        const { failed, text } = await agent.call(...call);
        if (!saved) break;
        assert.deepEqual(
          [fs.readdirSync(box.project), box.read('a')],
          [['a'], 'buyer'],
          `step ${point}`,
        );
        assert.equal(failed, beforeSwap, `step ${point}: ${text}`);
        if (failed) assert.match(text, STALE);
        outcomes.add(failed);
      }
      assert.equal(outcomes.size, 2);
    });
  }
}

test('of two saves around the swap, the first is kept beside, and the buyer is told', async (t) => {
  const box = scratch(t, { a: 'old' });
  const wire = new Tripwire(box, ['renameat2', 'openat']);
  const { jailbox, agent } = await serveMcp(wire, WRITE);
  const saves = ['first', 'second'];
  wire.arm((step) => {
    const due = saves.length === 2 ? 'renameat2' : 'openat';
    if (saves.length > 0 && step === `jailbox-committer ${due}`)
      SAVES['by rename'](box, saves.shift());
  });
  await agent.write('a', 'agent');
  await jailbox.waitFor(/warning: a: .*kept as a\.kept-\w{8}/);
  const kept = fs.readdirSync(box.project).find((name) => name !== 'a');
  assert.deepEqual([box.read('a'), box.read(kept)], ['second', 'first']);
  assert.ok(onlySession(box).entriesOf('write')[0].detail.includes(kept));
});

test('a save outlasts a program that reads during the swap, and saves that', async (t) => {
  const box = scratch(t, { a: 'old' });
  const wire = new Tripwire(box, ['renameat2']);
  const { agent } = await serveMcp(wire, WRITE);
  let glimpsed;
  wire.arm((step, count) => {
    if (step !== 'jailbox-committer renameat2') return;
    if (count === 1) SAVES['by rename'](box, 'first');
    if (count === 2) glimpsed = box.read('a');
  });
  await agent.refused('write_file', { path: 'a', content: 'agent' }, STALE);
  SAVES['by rename'](box, `${glimpsed}, second`);
  assert.deepEqual(linesOf(everyByte(box)), ['agent, second', 'first']);
});

test('a new folder never has another mode, which a crash would leave', async (t) => {
  const box = scratch(t);
  const wire = new Tripwire(box, ['openat', 'fchmod', 'fsync']);
  const { agent } = await serveMcp(wire, WRITE);
  const modes = new Set();
  wire.arm(() => void modes.add(fs.statSync(box.path('new'), { throwIfNoEntry: false })?.mode));
  await agent.ok(...mkdir('new'));
  fs.mkdirSync(box.path('plain'));
  assert.deepEqual([...modes], [undefined, fs.statSync(box.path('plain')).mode]);
});

test('a change lands though its temporary name is cleared away after the swap', async (t) => {
  const box = scratch(t, { a: 'old' });
  const wire = new Tripwire(box, ['fsync']);
  const { agent } = await serveMcp(wire, WRITE);
  let cleared;
  wire.arm((step, count) => {
    if (step !== 'jailbox-committer fsync' || count !== 2) return;
    cleared = fs.readdirSync(box.project).find((name) => name !== 'a');
    fs.rmSync(box.path(cleared));
  });
  await agent.write('a', 'new');
  assert.deepEqual([cleared.endsWith('.tmp'), await agent.read('a')], [true, 'new']);
});

test('undo brings back the mode, the ACL and the attributes of what was deleted', async (t) => {
  const box = scratch(t, { file: 'private', written: 'private' });
  fs.mkdirSync(box.path('folder'), { mode: 0o700 });
  const tool = (...words) => `${execFileSync(words[0], words.slice(1), { cwd: box.project })}`;
  const names = ['file', 'folder', 'written'];
  tool('chmod', '600', 'file', 'written');
  tool('setfacl', '-m', 'u:1234:rw', ...names);
  tool('setfacl', '-m', 'd:g:4321:r', 'folder');
  tool('setfattr', '-n', 'user.tag', '-v', 'red', ...names);
  const look = () => tool('getfacl', '-n', ...names) + tool('getfattr', '-d', ...names);
  const before = look();
  assert.match(before, /user:1234:rw-\ngroup::---[^]*user.tag="red"/);
  await session(box, [remove('file'), remove('folder'), write('written', 'new')]);
  await undo(box);
  assert.equal(look(), before);
});

test('diff and undo mean the newest session that changed something, and name it', async (t) => {
  const box = scratch(t, { a: 'old\n', 'd/f': '' });
  await session(box, [write('a', 'new\n')]);
  const { id } = onlySession(box).record;
  assert.equal((await box.run(['diff'])).stderr, '');
  await session(box, [['read_file', { path: 'a' }]]);
  await session(box, [mkdir('d')]);
  const { stdout, stderr } = await box.run(['diff']);
  assert.match(stdout, /^\+new$/m);
  assert.ok(stderr.includes(id), stderr);
  assert.ok((await undo(box)).stdout.includes(id));
  assert.equal(box.read('a'), 'old\n');
});

test('after an abort, the server stays up and serves nothing more', async (t) => {
  const box = scratch(t, { a: 'old' });
  const { jailbox, agent } = await serveMcp(box, WRITE);
  await agent.read('a');
  const buyer = new Buyer(box);
  await buyer.ok('abort');
  await verifiedSession(box, 'aborted');
  for (const call of [write('a', 'new'), ['read_file', { path: 'a' }]]) {
    await agent.refused(...call, /has ended \(aborted: by the buyer\)/);
  }
  assert.deepEqual([await buyer.sessions(), sessions(box).length, box.read('a')], [[], 1, 'old']);
  const family = new Proc(jailbox.pid).descendants;
  await allGone(family.filter(({ argv }) => /^jailbox-(committer|auditor)/.test(argv[0])));
  jailbox.endInput();
  assert.equal((await jailbox.exit()).status, 4);
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  for (const whom of ['the server', 'its group', 'every process']) {
    test(`a client that sends ${signal} to ${whom} completes the session`, async (t) => {
      const box = scratch(t, { a: 'old' });
      const { jailbox, agent } = await serveMcp(box, WRITE, { detached: true });
      await agent.write('a', 'new');
      const others = whom === 'every process' ? new Proc(jailbox.pid).descendants : [];
      const own = whom === 'its group' ? -jailbox.pid : jailbox.pid;
      // One call, as the sender would make it. It fails for those that have ended meanwhile.
      box.spawn('kill', [`-${signal}`, '--', ...others.map((it) => it.pid), own].map(String));
      const { status, stderr } = await jailbox.exit();
      assert.equal(status, 0, stderr);
      await verifiedSession(box, 'completed');
    });
  }
}

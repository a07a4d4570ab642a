import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { link, snapshot, withMode } from './support/files.mjs';
import { assertFields, onlySession, sessions } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { scratch } from './support/scratch.mjs';
import { mkdir, move, patchOf, remove, session, undo, write } from './support/undo.mjs';

test('undo restores bytes, modes, links, moves and folders, and logs that', async (t) => {
  const box = scratch(t, { a: '1', run: withMode(0o750, 'x'), to: link('a'), 'd/e': '2' });
  const before = snapshot(box.project);
  await session(box, [
    write('a', 'new'),
    remove('run'),
    remove('to'),
    move('d', 'x/y'),
    mkdir('m'),
  ]);
  const { id } = onlySession(box);
  assert.match((await undo(box)).stdout, /move +x\/y\/ -> d\/\n[^]*Undid 6 changes/);
  assert.deepEqual(snapshot(box.project), before);

  const log = sessions(box).find((it) => it.id !== id);
  assertFields(log.entries[0], { operation: 'session_start', undoes: id });
  const kinds = log.entriesOf('write').map((entry) => entry.kind);
  assert.deepEqual(kinds, ['delete', 'move', 'delete', 'write', 'write', 'write']);
  assert.equal((await box.run(['verify', log.logFile])).status, 0);
  assert.equal((await undo(box)).stdout, `Session ${id} has nothing to undo.\n`);
  assert.equal(sessions(box).length, 2);
  assert.match((await undo(box, ['--session', log.id], { status: 1 })).stderr, /log of an undo/);
});

test('undo asks first, and a dry run changes nothing', async (t) => {
  const box = scratch(t, { a: '1' });
  await session(box, [write('a', '2')]);
  const answer = (text) => {
    const jailbox = box.start(['undo']);
    jailbox.type(text);
    return jailbox.exit();
  };
  const dry = await box.run(['undo', '--dry-run', '--json']);
  assertFields(JSON.parse(dry.stdout), { actions: [{ action: 'restore', path: 'a' }], left: [] });
  const silent = await box.run(['undo']);
  assert.deepEqual([silent.status, /give --yes/.test(silent.stderr)], [1, true]);
  assert.equal((await answer('n')).status, 1);
  assert.equal((await answer('')).status, 1);
  assert.deepEqual([box.read('a'), sessions(box).length], ['2', 1]);
  assert.equal((await answer(' Y\r')).status, 0);
  assert.equal(box.read('a'), '1');
});

test('undo asks on a terminal, where a name stays text', async (t) => {
  const box = scratch(t);
  await session(box, [write('a\x1b[2J', '2')]);
  const jailbox = box.startInTerminal(['undo']);
  await jailbox.waitFor(/remove +a\\x1b\[2J\r\nUndo 1 change\? \[y\/N\] /);
  jailbox.type('y');
  assert.equal((await jailbox.exit()).status, 0);
  assert.deepEqual(snapshot(box.project), {});
});

test('--last 1 goes back one change at a time', async (t) => {
  const box = scratch(t, { a: '0' });
  await session(box, [write('a', '1'), write('a', '2'), write('d/e/f', ''), write('a', '2')]);
  await undo(box, ['--last', '1']);
  assert.deepEqual([box.exists('d'), box.read('a')], [false, '2']);
  await undo(box, ['--last', '1']);
  assert.equal(box.read('a'), '1');
  for (const bad of ['0', 'x']) await undo(box, ['--last', bad], { status: 2 });
});

test('paths are taken as typed, and follow a file through moves', async (t) => {
  const box = scratch(t, { 'd/x': 'x', 'd/y': 'y', 'g/only': 'o', a: 'a', ab: 'ab' });
  fs.chmodSync(box.path('g'), 0o750);
  fs.symlinkSync(box.project, box.path('../alias'));
  const before = snapshot(box.project);
  await session(box, [
    ...[write('d/x', 'X'), write('d/y', 'Y'), move('d', 'e')],
    ...[write('ab', 'AB'), move('a', 'b'), write('b', 'B'), remove('g/only'), remove('g')],
  ]);
  await undo(box, ['./x'], { cwd: box.path('e') });
  assert.deepEqual([box.read('e/x'), box.read('e/y')], ['x', 'Y']);
  await undo(box, [`${box.root}/alias/a`, 'g/only']);
  assert.deepEqual([box.read('a'), box.exists('b'), box.read('ab')], ['a', false, 'AB']);
  assert.equal(snapshot(box.project).g, before.g);
  await undo(box, ['../e/'], { cwd: box.path('g') });
  assert.deepEqual([box.read('d/y'), box.read('ab')], ['y', 'AB']);

  assert.match((await undo(box, ['typo'], { status: 1 })).stderr, /changed nothing at typo/);
  assert.match((await undo(box, ['../out'], { status: 2 })).stderr, /outside the project/);
  await undo(box, [''], { status: 2 });
  await undo(box, ['.']);
  assert.deepEqual(snapshot(box.project), before);
});

test('a change stays while a later one, not named, needs its old name', async (t) => {
  const box = scratch(t, { a: 'first' });
  const before = snapshot(box.project);
  await session(box, [move('a', 'b'), write('a', 'second'), move('a', 'c')]);
  assert.match((await undo(box, ['b'], { status: 1 })).stderr, /left b: a later change/);
  await undo(box, ['b', 'c']);
  assert.deepEqual(snapshot(box.project), before);
});

test('what the buyer has changed since is left, and the rest is undone', async (t) => {
  const box = scratch(t, { edited: '0', gone: '0', plain: '0', from: '0' });
  await session(box, [
    ...[write('edited', '1'), write('edited', '2'), remove('gone'), write('plain', '1')],
    ...[move('from', 'to'), write('made/theirs', '1')],
  ]);
  box.plant({ edited: 'mine', gone: 'mine', from: 'mine', 'made/mine': 'mine' });
  const planned = await undo(box, ['--json', '--dry-run'], { status: 1 });
  const { stdout, stderr } = await undo(box, ['--json'], { status: 1 });
  assert.deepEqual(JSON.parse(stdout).left, JSON.parse(planned.stdout).left);
  assert.deepEqual(JSON.parse(stdout).left, [
    { path: 'made', reason: 'it is not empty' },
    { path: 'to', reason: 'its old name from is taken' },
    { path: 'gone', reason: 'something new has its name' },
    { path: 'edited', reason: 'it has changed since' },
  ]);
  assert.match(stderr, /left edited: it has changed since/);
  for (const name of ['edited', 'gone', 'from', 'made/mine']) assert.equal(box.read(name), 'mine');
  assert.deepEqual([box.read('plain'), box.exists('made/theirs')], ['0', false]);

  box.plant({ edited: '2' });
  await undo(box, ['edited']);
  assert.equal(box.read('edited'), '0');
});

test('a file that the buyer has put back counts as undone', async (t) => {
  const box = scratch(t, { a: '0' });
  await session(box, [write('a', '1'), write('a', '2'), write('b', '1'), move('b', 'c')]);
  box.plant({ a: '0' });
  fs.rmSync(box.path('c'));
  assert.match((await undo(box)).stdout, /nothing to undo/);
  assert.equal(patchOf(box).length, 0);
});

test('a folder that has become a link is not followed', async (t) => {
  const box = scratch(t, { 'd/a': '0', 'd/b': '0', 'other/a': '1' });
  await session(box, [write('d/a', '1'), remove('d/b')]);
  fs.renameSync(box.path('d'), box.path('kept'));
  box.plant({ d: link('other') });
  const before = snapshot(box.project);
  await undo(box, [], { status: 1 });
  assert.deepEqual(snapshot(box.project), before);
  fs.rmSync(box.path('d'));
  fs.renameSync(box.path('kept'), box.path('d'));
  await undo(box);
  assert.deepEqual([box.read('d/a'), box.read('d/b')], ['0', '0']);
});

test('undo reaches what --allow and a raised size limit let the agent change', async (t) => {
  const box = scratch(t, { '.env': 'A=1', '.aws/config': 'x', big: 'x'.repeat(11 << 20) });
  const before = snapshot(box.project);
  const calls = [write('.env', 'A=2'), remove('.aws/config'), remove('big')];
  await session(box, calls, [
    '--allow',
    '.env',
    '--allow',
    '.aws/config',
    '--max-file-size',
    '12M',
  ]);
  await undo(box);
  assert.deepEqual(snapshot(box.project), before);
});

test('a live session must be paused, and changes nothing while undo runs', async (t) => {
  const box = scratch(t, { a: '0' });
  const { agent, finish } = await serveMcp(box, WRITE);
  await agent.write('a', '1');
  await agent.write('b', '1');
  assert.match((await undo(box, [], { status: 1 })).stderr, /jailbox pause/);
  assert.equal((await box.run(['pause'])).status, 0);

  const asking = box.start(['undo', 'b']);
  await asking.waitFor(/Undo 1 change/);
  assert.match((await undo(box, [], { status: 1 })).stderr, /middle of a change or of an undo/);
  assert.equal((await box.run(['resume'])).status, 0);
  await agent.refused(...write('c', '1'), /undoing earlier changes/);
  asking.type('y');
  assert.equal((await asking.exit()).status, 0);

  await agent.write('c', '1');
  await agent.ok(...move('c', 'b'));
  await finish();
  assert.match(`${patchOf(box)}`, /a\/a b\/a[^]*a\/b b\/b\nnew file/);
  await undo(box);
  assert.deepEqual([Object.keys(snapshot(box.project)), box.read('a')], [['a'], '0']);
});

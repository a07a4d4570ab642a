import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { onlySession, sessions } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { scratch } from './support/scratch.mjs';
import { session, undo, write } from './support/undo.mjs';

function age({ folder }, days) {
  const then = new Date(Date.now() - days * 86400e3);
  fs.utimesSync(`${folder}/changes`, then, then);
}

async function pruned(box, ...args) {
  const { status, stdout, stderr } = await box.run(['prune', '--json', ...args]);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout).sessions.map((it) => it.session);
}

test('prune frees old undo data, and keeps the log and newer data', async (t) => {
  const box = scratch(t, { a: 'private bytes' });
  await session(box, [write('a', '1')]);
  const old = onlySession(box);
  await session(box, [write('a', '2')]);
  const recent = sessions(box).find((it) => it.id !== old.id);
  age(old, 31);
  age(recent, 29);

  assert.deepEqual(await pruned(box, '--dry-run', '--older-than', '7d'), [recent.id, old.id]);
  assert.match((await box.run(['prune'])).stdout, new RegExp(`^${old.id} .*\nFreed .* undo data`));
  assert.deepEqual(await pruned(box), []);
  for (const name of fs.readdirSync(old.folder)) {
    assert.doesNotMatch(fs.readFileSync(`${old.folder}/${name}`, 'latin1'), /private bytes/);
  }
  assert.equal((await box.run(['verify', old.logFile])).status, 0);
  for (const command of ['diff', 'undo']) {
    const { status, stderr } = await box.run([command, '--session', old.id]);
    assert.deepEqual([status, /was pruned/.test(stderr)], [1, true]);
  }
  await undo(box);
  assert.equal(box.read('a'), '1');
});

test('prune spares a live session, and takes a named one at any age', async (t) => {
  const box = scratch(t);
  const { agent, finish } = await serveMcp(box, WRITE);
  await agent.write('a', '1');
  const { id } = onlySession(box);
  assert.deepEqual(await pruned(box, '--older-than', '0'), []);
  assert.match((await box.run(['prune', '--session', id])).stderr, /is live/);
  await finish();
  assert.deepEqual(await pruned(box, '--session', id, '--older-than', '1h'), []);
  for (const age of ['soon', '60']) {
    assert.equal((await box.run(['prune', '--older-than', age])).status, 2);
  }
  assert.deepEqual(await pruned(box, '--session', id), [id]);
});

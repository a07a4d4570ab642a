// What the release stored opens whole. tests/fixtures/README.md says how it was made.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createPrivateKey } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { Buyer } from './support/buyer.mjs';
import { FalseClock } from './support/clock.mjs';
import { snapshot, withMode } from './support/files.mjs';
import { assertFields, onlySession, sessions, sha256, verifiedSession } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { OwnRelay } from './support/own_relay.mjs';
import { Relay } from './support/relay.mjs';
import { runIn } from './support/run.mjs';
import { scratch } from './support/scratch.mjs';
import { undo } from './support/undo.mjs';

const RELEASE = fileURLToPath(new URL('../fixtures/0.1.0', import.meta.url));
const PROJECT_THEN = '/home/me/proj';

const stored = (name) => fs.readFileSync(path.join(RELEASE, name), 'utf8');
const plain = (content) => withMode(0o644, content);
const ANSWERS = JSON.parse(stored('answers.json'));

function copyPrivately(name, target) {
  fs.cpSync(path.join(RELEASE, name), target, { recursive: true });
  execFileSync('chmod', ['-R', 'u=rwX,go=', target]);
}

/** A Scratch with one of the stored state directories. */
function upgraded(t, name, files) {
  const box = scratch(t, files);
  // The stored sessions ran in bwrap.
  box.choseRuntime = true;
  copyPrivately(name, box.path('../state/jailbox'));
  for (const { folder } of sessions(box)) {
    const file = path.join(folder, 'session.json');
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(PROJECT_THEN, box.project));
  }
  return box;
}

async function assertLogsOpen(box, count) {
  const buyer = new Buyer(box);
  assert.equal(sessions(box).length, count);
  for (const { id, entries } of sessions(box)) {
    assert.match(await buyer.ok('verify', '--session', id), /^intact/);
    assert.deepEqual(JSON.parse(await buyer.ok('log', '--json', '--session', id)), entries);
    assert.match(await buyer.ok('log', '--session', id), /^Session completed/m);
  }
}

const FIRST_TREE = {
  'README.md': plain('# Shop\n'),
  'build.sh': withMode(0o755, '#!/bin/sh\n'),
  'docs/guide.md': plain('Read me.\n'),
  'logo.bin': plain(Buffer.of(0, 255, 1, 254)),
  'src/cart.js': plain('let total = 0;\nlet count = 0;\n'),
  'src/old.js': plain('// unused\n'),
};

const PARTLY_UNDONE = {
  'README.md': plain('# Café\n'),
  'manual/guide.md': plain('Read me.\n'),
  'notes/todo/today.md': plain('Sell.\n'),
  'src/cart.js': plain('let total = 1;\nlet count = 0;\n'),
  'src/old.js': plain('// unused\n'),
};

test('an accepted session verifies, with its attestation and the log of its undo', async (t) => {
  const box = upgraded(t, 'accepted');
  await assertLogsOpen(box, 2);
  const { folder } = sessions(box).find(({ record }) => !record.undoes);
  const attestation = path.join(folder, 'attestation.json');
  assert.match(await new Buyer(box).ok('verify', '--attestation', attestation), /^intact/);
});

test('a partly undone session shows the same patch, and goes back to the first tree', async (t) => {
  const box = upgraded(t, 'accepted', PARTLY_UNDONE);
  const buyer = new Buyer(box);
  assert.equal(await buyer.ok('diff'), stored('accepted.patch'));
  await undo(box);
  assert.deepEqual(snapshot(box.project), snapshot(scratch(t, FIRST_TREE).project));
  await assertLogsOpen(box, 3);
});

for (const landed of [true, false]) {
  const outcome = landed ? 'landed' : 'did not land';

  function crashed(t) {
    const box = upgraded(t, 'crashed', { a: plain(landed ? '2' : '1'), b: plain('2') });
    if (!landed) box.plant({ [onlySession(box).entries.at(-1).tempName]: '2' });
    return box;
  }

  test(`a crashed session whose last change ${outcome} is undone`, async (t) => {
    const box = crashed(t);
    const { status, stdout } = await box.run(['verify']);
    assert.equal(status, 3, stdout);
    assert.match(stdout, /has not ended/);
    assert.equal((await new Buyer(box).ok('diff')).includes('+++ b/a\n'), landed);
    await undo(box);
    assert.deepEqual(snapshot(box.project), { a: '100644 1', b: '100644 1' });
  });

  test(`a crashed session whose last change ${outcome} is resumed`, async (t) => {
    const box = crashed(t);
    const relay = await Relay.listen(box);
    const resuming = () => [...relay.args(box.project), '--resume', ...WRITE];
    const stranger = await box.run(resuming().filter((word) => word !== '--yes'));
    assert.match(stranger.stderr, /another UID/);

    relay.uid = '0123456789abcdef'.repeat(2);
    const jailbox = box.start(resuming());
    await relay.joinedBy(jailbox);
    const again = await relay.deliver('call-2', 'write_file', { path: 'a', content: '2' });
    assert.deepEqual([again.failed, box.read('a')], [false, '2']);
    jailbox.type('accept');
    assert.equal((await jailbox.exit()).status, 0);
    const session = await verifiedSession(box);
    assert.equal(session.entriesOf('write_intent').length, landed ? 2 : 3);
    assertFields(session.entries.at(-1).counts, { reads: 1, writes: 2 });
    await undo(box);
    assert.deepEqual([box.read('a'), box.read('b')], ['1', '1']);
  });
}

test("runs' logs verify, and new runs find their homes and their settings", async (t) => {
  const box = upgraded(t, 'runs', {
    '../home/shared/a': 'shared ',
    '../home/copied/a': 'copied ',
    '../home/variables': 'SIZE=large\n',
    '../home/word': 'word\n',
  });
  box.configure(stored('config.toml'));
  await assertLogsOpen(box, 3);
  const homeOf = (project) => `../state/jailbox/workspaces/proj.${sha256(project).slice(0, 24)}`;
  fs.renameSync(box.path(homeOf(PROJECT_THEN)), box.path(homeOf(box.project)));

  const settings = 'cat ~/shared/a ~/copied/a; echo $COLOUR $SIZE $WORD $OTHER';
  for (const [flags, script, expected] of [
    [[], 'cat ~/note', 'project\n'],
    [['--workspace', 'notes'], 'cat ~/note', 'workspace\n'],
    [['--workspace', 'tools'], 'cat ~/note', 'profile\n'],
    [['--workspace', 'tools'], settings, 'shared copied green large word other\n'],
  ]) {
    const { stdout, stderr } = await runIn(box, [...flags, '--network', 'none'], script);
    assert.equal(stdout, expected, stderr);
  }
});

test('a config with every key gives the same terms', async (t) => {
  const box = scratch(t, { 'src/a': '1' });
  box.configure(stored('config.toml'));
  const { agent, finish } = await serveMcp(box, ['--workspace', 'shop'], { dir: null, cwd: '/' });
  assert.equal(await agent.read('src/a'), '1');
  await finish();
  const [start] = onlySession(box).entries;
  assertFields(start, { mode: 'standard', permissions: { read: true, write: true } });
  assertFields(start, { scope: ['src', '.env'], exclude: ['*.log'], allow: ['.env'] });
  assertFields(start.limits, { reads: 7, writes: 20, durationSeconds: 5400 });
  assert.equal(start.limits.fileSizeBytes, 512 << 10);
});

/** Made here, so that no private key is committed. The DER is that of RFC 8410. */
function relayKey() {
  const key = Buffer.from(`302e020100300506032b657004220420${'01'.repeat(32)}`, 'hex');
  const type = 'pkcs8';
  return createPrivateKey({ key, format: 'der', type }).export({ format: 'pem', type });
}

test('a relay serves its stored job and attestation, and takes new jobs', async (t) => {
  const box = scratch(t, { '../relay/relay.key': withMode(0o600, relayKey()), a: '1' });
  copyPrivately('relay', box.path('../relay'));
  const relay = await OwnRelay.start(box);
  const recentBlocked = ANSWERS.job.recentBlocked.map((it) => ({ ...it, reason: it.blockReason }));
  assertFields(await relay.describe(ANSWERS.job, ANSWERS.operator), {
    ...ANSWERS.job,
    recentBlocked,
  });
  assert.equal(await relay.publicKey(), ANSWERS.job.attestation.relayKey);

  const job = await relay.job();
  await relay.buyer(job);
  assert.equal(await (await relay.agent(job)).read('a'), '1');
});

test('a relay removes a stored job only when --keep asks for it', async (t) => {
  const box = scratch(t, { '../relay/relay.key': withMode(0o600, relayKey()) });
  copyPrivately('relay', box.path('../relay'));
  const age = (Date.now() - Date.parse(ANSWERS.job.updatedAt)) / 1000;
  new FalseClock(box).shareWith('jailbox-relay').jump(365 * 86_400 - age);
  const relay = await OwnRelay.start(box);
  const { attestation } = await relay.describe(ANSWERS.job, ANSWERS.operator);
  assert.deepEqual(attestation, ANSWERS.job.attestation);
  relay.flags = ['--keep', '90d'];
  await relay.restart();
  // It prunes before its first answer from the store, but not before it listens.
  const route = `/v1/jailbox/${ANSWERS.job.jobId}`;
  assert.equal((await relay.request('GET', route, { token: ANSWERS.operator })).status, 404);
  assert.equal(await relay.ok('list', '--all'), 'There is no job.');
});

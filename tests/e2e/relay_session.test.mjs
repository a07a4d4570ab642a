import assert from 'node:assert/strict';
import { createPublicKey } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';

import { link, snapshot } from './support/files.mjs';
import { sha256, verifiedSession } from './support/log.mjs';
import { WRITE } from './support/mcp.mjs';
import { serveRelay } from './support/relay.mjs';
import { OUTER_WALLS } from './support/runtime.mjs';
import { scratch } from './support/scratch.mjs';

test('the relay is told what is shared and the key, and at the end the log', async (t) => {
  const box = scratch(t, { b: '22', 'a/c': '333', '.env': '', '.npmrc': '', 'a/.git/x': '' });
  const { relay, agent, finish } = await serveRelay(box, ['--allow', '.npmrc']);
  assert.deepEqual(relay.attempts, [{ type: 'buyer', uid: relay.uid }]);
  assert.deepEqual(await relay.heard('jailbox:pre_scan_done'), {
    directoryHash: sha256('.npmrc:0\na/c:3\nb:2'),
    excludedFiles: [],
    exclusionOverrides: ['.npmrc'],
  });
  await agent.read('b');
  await finish();
  await relay.heard('jailbox:accept');

  const { entries, states } = await verifiedSession(box);
  const { publicKey } = await relay.heard('jailbox:session_key');
  const { x } = createPublicKey(publicKey).export({ format: 'jwk' });
  assert.equal(Buffer.from(x, 'base64url').toString('base64'), entries[0].publicKey);
  assert.deepEqual(await relay.heard('jailbox:audit_log'), { publicKey, entries });
  assert.deepEqual(states, ['active', 'completed']);
});

test('a relay that never confirms the end is told of it all the same', async (t) => {
  const { relay, finish } = await serveRelay(scratch(t));
  relay.confirmsEnd = false;
  assert.doesNotMatch((await finish()).stdout, /could not be told/);
  await relay.heard('jailbox:accept');
});

test('the banner gives mode, limits, walls and what is hidden, but not the UID', async (t) => {
  const box = scratch(t, { '.env': '' });
  const { relay, finish } = await serveRelay(box);
  const { stdout, stderr } = await finish();
  assert.match(stdout, /Mode +read-only/);
  assert.match(stdout, /Limits +500 reads, 4h, 10 MiB/);
  assert.match(stdout, new RegExp(`Walls +${OUTER_WALLS.join(', ')}, seccomp`));
  assert.match(stdout, /Hidden +\.env/);
  assert.equal(stderr, '');
  assert.ok(!(stdout + JSON.stringify(snapshot(box.root))).includes(relay.uid));
});

test('every report speaks of one thing in the singular', async (t) => {
  const box = scratch(t, { a: '1' });
  const { agent, finish } = await serveRelay(box, [...WRITE, '--max-writes', '1']);
  await agent.read('a');
  assert.match((await box.run(['status'])).stdout, /Calls +1\/500 reads, 0\/1 change, 0 refused/);
  const extended = await box.run(['extend', '--max-reads', '0']);
  assert.match(extended.stdout, /now unlimited reads, 1 change and 4h/);
  const { stdout } = await finish();
  assert.match(stdout, /Limits +500 reads, 1 change, [^]*Visible +1 file\n/);
  assert.match(stdout, /Calls +1 read, 0 changes/);
  assert.match((await box.run(['log'])).stdout, /500 reads, 1 write, /);
});

test('a pause holds until the buyer resumes, whatever the relay says', async (t) => {
  const box = scratch(t, { a: '1' });
  const { jailbox, relay, agent, finish } = await serveRelay(box, WRITE);
  jailbox.type('pause');
  await relay.heard('jailbox:pause');
  relay.announce('paused');
  relay.announce('active');
  await agent.refused('read_file', { path: 'a' }, /paused/);
  await agent.refused('write_file', { path: 'a', content: '2' }, /paused/);

  jailbox.type('resume');
  await relay.heard('jailbox:resume');
  assert.equal(await agent.read('a'), '1');

  jailbox.type('pause');
  await finish();
  const { states } = await verifiedSession(box);
  assert.deepEqual(states, ['active', 'paused', 'active', 'paused', 'active', 'completed']);
});

test('commands are taken as people type them, and others are explained', async (t) => {
  const { jailbox, relay, agent } = await serveRelay(scratch(t, { a: '1' }));
  jailbox.type('acept');
  await jailbox.waitFor(/the commands are/);
  jailbox.type('resume');
  await jailbox.waitFor(/cannot resume/);
  assert.equal(await agent.read('a'), '1');
  jailbox.type('  Pause \r');
  await relay.heard('jailbox:pause');
});

const ABORTS = {
  'the command abort': (jailbox) => jailbox.type('abort'),
  'Ctrl-C': (jailbox) => jailbox.pressCtrlC(),
  SIGTERM: (jailbox) => jailbox.process.kill('SIGTERM'),
  SIGHUP: (jailbox) => jailbox.process.kill('SIGHUP'),
};

for (const [name, abort] of Object.entries(ABORTS)) {
  test(`${name} aborts, tells the relay and closes the log`, async (t) => {
    const box = scratch(t, { a: '1' });
    const { jailbox, relay, agent } = await serveRelay(box);
    await agent.read('a');
    abort(jailbox);
    assert.equal((await jailbox.exit()).status, 4, jailbox.stderr);
    await relay.heard('jailbox:abort');
    assert.deepEqual(relay.payloads('jailbox:accept'), []);
    await verifiedSession(box, 'aborted');
  });
}

test('neither the end of stdin nor an agent that is done ends the session', async (t) => {
  const { jailbox, relay, agent } = await serveRelay(scratch(t, { a: '1' }));
  jailbox.endInput();
  relay.socket.emit('jailbox:agent_done');
  await jailbox.waitFor(/agent says that it is done/);
  assert.equal(await agent.read('a'), '1');
});

const ENDINGS = {
  'disconnects the buyer': (relay) => relay.socket.disconnect(),
  'ends the session': (relay) => relay.socket.emit('jailbox:session_ended', {}),
  'claims that it is completed': (relay) => relay.announce('completed'),
};

for (const [name, end] of Object.entries(ENDINGS)) {
  test(`a relay that ${name} has aborted it, as only the buyer accepts`, async (t) => {
    const box = scratch(t);
    const { jailbox, relay } = await serveRelay(box);
    end(relay);
    assert.equal((await jailbox.exit()).status, 4, jailbox.stderr);
    assert.equal(relay.attempts.length, 1);
    await verifiedSession(box, 'aborted');
  });
}

test('the log is copied to .j41, where git ignores it', async (t) => {
  const box = scratch(t);
  await (await serveRelay(box)).finish();
  assert.equal(box.read('.j41/.gitignore'), '*\n');
  const { logFile } = await verifiedSession(box);
  assert.equal(box.read('.j41/audit.log'), fs.readFileSync(logFile, 'utf8'));
  assert.equal((await box.run(['verify', '.j41/audit.log'])).status, 0);
});

const PLANTED_LINKS = {
  '.j41': '../elsewhere',
  '.j41/audit.log': '../../elsewhere/audit.log',
  '.j41/.gitignore': '../../elsewhere/missing',
};

for (const [name, target] of Object.entries(PLANTED_LINKS)) {
  test(`a link that is planted as ${name} is not followed`, async (t) => {
    const box = scratch(t, { '../elsewhere/audit.log': 'mine', [name]: link(target) });
    const before = snapshot(box.path('../elsewhere'));
    const { stderr } = await (await serveRelay(box)).finish();
    assert.deepEqual(snapshot(box.path('../elsewhere')), before);
    await verifiedSession(box);
    if (name === '.j41') assert.match(stderr, /will not be copied.*link/);
    else assert.ok(fs.lstatSync(box.path(name)).isFile());
  });
}

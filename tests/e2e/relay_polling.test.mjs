// Socket.IO's HTTP long-polling, and the change from it to a WebSocket.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';

import { io } from 'socket.io-client';
import { WebSocket } from 'ws';

import { FalseClock } from './support/clock.mjs';
import { OwnRelay, Peer } from './support/own_relay.mjs';
import { certificate } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { until } from './support/wait.mjs';

const POLLING = { transports: ['polling'] };
const ROUTE = '/ws/?EIO=4&transport=polling';

/** A client that makes each request by hand. */
class Poller {
  static async open(relay, from) {
    const { body } = await relay.request('GET', ROUTE, { from });
    return Object.assign(new Poller(), { relay, from }, JSON.parse(body.slice(1)));
  }

  /** An agent that has read its whole greeting, so that nothing waits for its next poll. */
  static async agent(relay, job) {
    const { token } = await relay.connectToken(job);
    const poller = await Poller.open(relay);
    const joined = await poller.post(`40/jailbox,${JSON.stringify({ type: 'agent', token })}`);
    assert.equal(joined.body, 'ok');
    let { body } = await poller.get();
    assert.match(body, /^40\/jailbox,/);
    // The status waits until the join is stored, so it may miss the first answer.
    if (!body.includes('status_changed')) ({ body } = await poller.get());
    assert.match(body, /status_changed/);
    return poller;
  }

  get() {
    return this.relay.request('GET', `${ROUTE}&sid=${this.sid}`, { from: this.from });
  }

  post(body, headers) {
    return this.relay.request('POST', `${ROUTE}&sid=${this.sid}`, { body, headers });
  }

  async isKnown() {
    const { status, body } = await this.post('6');
    assert.ok(status === 200 || body.message === 'Session ID unknown');
    return status === 200;
  }

  async webSocket() {
    const url = `${this.relay.url.replace('http', 'ws')}/ws/?EIO=4&transport=websocket`;
    const socket = new WebSocket(`${url}&sid=${this.sid}`);
    this.relay.box.defer(() => socket.terminate());
    await once(socket, 'open');
    return socket;
  }
}

async function active(t, { box = scratch(t), flags = [], tls, buyerOptions } = {}) {
  const relay = await OwnRelay.start(box, flags, { tls });
  const job = await relay.job();
  return { relay, job, buyer: await relay.fakeBuyer(job, buyerOptions) };
}

test('a client with default options connects, and loses no call as it changes over', async (t) => {
  const { relay, job } = await active(t);
  const { token } = await relay.connectToken(job);
  const socket = io(`${relay.url}/jailbox`, { path: '/ws', auth: { type: 'agent', token } });
  t.after(() => socket.close());
  const peer = new Peer(socket);
  const { engine } = socket.io;
  assert.equal(engine.transport.name, 'polling');
  for (let after = 0, count = 0; after < 3; count++) {
    assert.equal((await peer.deliver('read_file', { path: `é${count}` })).text, `é${count}`);
    if (engine.transport.name === 'websocket') after++;
  }
  assert.deepEqual(peer.statuses, ['active']);
});

test('a buyer and an agent that only poll work over TLS, from refusal to goodbye', async (t) => {
  const box = scratch(t);
  const tls = certificate(box, 'IP:127.0.0.1');
  const { relay, job, buyer } = await active(t, { box, tls, buyerOptions: POLLING });
  await assert.rejects(
    relay.join({ type: 'buyer', uid: job.uid }, POLLING),
    /Authentication failed/,
  );
  const agent = await relay.agent(job, POLLING);
  const paths = ['x'.repeat(1 << 20), ...'abcdefgh'];
  assert.deepEqual(await Promise.all(paths.map((path) => agent.read(path))), paths);

  const goodbye = once(agent.peer.socket, 'disconnect');
  buyer.emit('jailbox:accept');
  assert.equal((await goodbye)[0], 'io server disconnect');
  assert.deepEqual(agent.peer.statuses, ['active', 'completed']);
  await buyer.heard('jailbox:attestation');
});

test('the change over follows the protocol, and retires the session ID', async (t) => {
  const { relay, job } = await active(t);
  const poller = await Poller.agent(relay, job);
  assert.deepEqual(poller.upgrades, ['websocket']);
  const hasty = await poller.webSocket();
  hasty.send('5');
  await once(hasty, 'close');

  const socket = await poller.webSocket();
  await assert.rejects(poller.webSocket(), /400/);
  const poll = poller.get();
  socket.send('2probe');
  assert.equal(`${await once(socket, 'message').then(([data]) => data)}`, '3probe');
  assert.equal((await poll).body, '6');

  await poller.post('42/jailbox,["jailbox:pause"]');
  socket.send('5');
  assert.match(`${(await once(socket, 'message'))[0]}`, /FORBIDDEN/);
  assert.equal(await poller.isKnown(), false);
  await assert.rejects(poller.webSocket(), /400/);
});

test('an answer holds 16 packets, and no result can pose as two', async (t) => {
  const { relay, job, buyer } = await active(t, { buyerOptions: { answer: () => {} } });
  const poller = await Poller.agent(relay, job);
  await poller.post(Array(17).fill('42/jailbox,["jailbox:pause"]').join('\x1e'));
  for (const count of [16, 1]) assert.equal((await poller.get()).body.split('\x1e').length, count);

  await poller.post('42/jailbox,["mcp:call",{"id":"1","tool":"read_file"}]');
  await buyer.heard('mcp:call');
  buyer.socket.io.engine.send(`2/jailbox,["mcp:result",{"id":"1","a":"${'x'.repeat(3000)}\x1e1"}]`);
  assert.match((await poller.get()).body, /^[^\x1e]+x 1"\}\]$/);
});

test('a request that breaks the rules ends its own session only', async (t) => {
  const { relay, job, buyer } = await active(t, { flags: ['--max-file-size', '1M'] });
  assert.equal((await relay.request('POST', ROUTE)).body.code, 2);
  assert.equal((await relay.request('GET', `${ROUTE}&sid=0`)).body.code, 1);

  const stranger = await Poller.open(relay);
  assert.equal((await stranger.post('6'.repeat(65_537))).status, 413);
  assert.equal((await stranger.post('6'.repeat(4096))).status, 200);
  assert.equal((await stranger.post('6'.repeat(4097))).status, 400);
  assert.equal(await stranger.isKnown(), false);

  const garbled = await Poller.agent(relay, job);
  assert.equal((await garbled.post('6'.repeat(garbled.maxPayload))).status, 200);
  const tooLong = { 'content-length': garbled.maxPayload + 1 };
  assert.equal((await garbled.post('', tooLong)).status, 413);
  assert.equal((await garbled.post(Buffer.from([0x36, 0xff]))).status, 400);
  assert.equal(await garbled.isKnown(), false);

  const greedy = await Poller.agent(relay, job);
  const answers = await Promise.all([greedy.get(), greedy.get()]);
  assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 400]);
  assert.equal(await greedy.isKnown(), false);
  assert.equal(buyer.socket.connected, true);
});

test('one address has 64 sessions that have not joined', async (t) => {
  const relay = await OwnRelay.start(scratch(t));
  const pollers = [];
  for (let count = 0; count < 65; count++) pollers.push(await Poller.open(relay, '127.0.0.2'));
  assert.deepEqual([await pollers[0].isKnown(), await pollers[4].isKnown()], [false, true]);
});

test('a client has 10 s to join, and must go on polling', async (t) => {
  const box = scratch(t);
  const clock = new FalseClock(box).shareWith('jailbox-relay');
  const relay = await OwnRelay.start(box);
  const job = await relay.job();
  const [gone, alive] = [await Poller.agent(relay, job), await Poller.agent(relay, job)];
  const waiting = (await Poller.open(relay)).get();
  await relay.data('GET', '/v1/health');
  clock.skip(10);
  assert.match(JSON.stringify((await waiting).body), /^"1"$|Session ID unknown/);

  clock.skip(15);
  assert.equal((await alive.get()).body, '2');
  await alive.post('3');
  clock.skip(20);
  await until(async () => !(await gone.isKnown()));
  assert.equal(await alive.isKnown(), true);
});

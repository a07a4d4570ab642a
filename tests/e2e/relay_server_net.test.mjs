// The relay's HTTP and WebSocket layer, byte by byte, and all that it bounds.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import { describe, test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import tls from 'node:tls';

import { FalseClock } from './support/clock.mjs';
import { OwnRelay, relayProgram } from './support/own_relay.mjs';
import { Proc } from './support/proc.mjs';
import { certificate } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { until } from './support/wait.mjs';

const MIB = 1 << 20;
const SMALL_FILES = ['--max-file-size', '1M'];
const request = (line, ...headers) => [`${line} HTTP/1.1`, ...headers, '', ''].join('\r\n');
const HOST = 'Host: relay.test';
const HEALTH = request('GET /v1/health', HOST);
const UPGRADE = [
  HOST,
  'Connection: Upgrade',
  'Upgrade: websocket',
  'Sec-WebSocket-Version: 13',
  `Sec-WebSocket-Key: ${Buffer.alloc(16).toString('base64')}`,
];

/** A bare TCP connection to the relay. */
class Wire {
  text = '';
  closed = false;

  static async open(relay, from) {
    const wire = new Wire();
    wire.socket = net.connect({ host: '127.0.0.1', port: relay.port, localAddress: from });
    // Or the kernel may hold back what a test takes for sent.
    wire.socket.setNoDelay();
    relay.box.defer(() => wire.socket.destroy());
    wire.socket.setEncoding('latin1').on('data', (text) => (wire.text += text));
    wire.socket.on('error', () => {}).on('close', () => (wire.closed = true));
    await once(wire.socket, 'connect');
    return wire;
  }

  static many(count, relay, from) {
    return Promise.all(Array.from({ length: count }, () => Wire.open(relay, from)));
  }

  static async webSocket(relay, path = '/ws/') {
    const wire = await Wire.open(relay);
    await wire.write(request(`GET ${path}?EIO=4&transport=websocket`, ...UPGRADE));
    wire.handshake = JSON.parse((await wire.heard(/0(\{"sid".*?\})/))[1]);
    return wire;
  }

  static async agent(relay, job) {
    const { token } = await relay.connectToken(job);
    const wire = await Wire.webSocket(relay);
    await wire.send(`40/jailbox,${JSON.stringify({ type: 'agent', token })}`);
    await wire.heard(/status_changed/);
    return wire;
  }

  write(bytes) {
    return new Promise((resolve) => this.socket.write(bytes, resolve));
  }

  /** One text frame, masked with zeros, of which `missing` bytes never come. */
  send(text, missing = 0) {
    const size = text.length + missing;
    const head = Buffer.alloc(size < 126 ? 6 : size < 65536 ? 8 : 14);
    head.set([0x81, 0x80 | (size < 126 ? size : size < 65536 ? 126 : 127)]);
    if (size >= 126) head.writeUIntBE(size, ...(size < 65536 ? [2, 2] : [4, 6]));
    this.socket.write(head);
    return this.write(text);
  }

  /** Waits until the relay has read all frames so far. To Engine.IO, this ping is no sign of life. */
  async caughtUp() {
    await this.write(Buffer.from([0x89, 0x80, 0, 0, 0, 0]));
    await until(() => this.text.endsWith('\x8a\x00'));
  }

  heard(pattern) {
    return until(
      () => pattern.exec(this.text),
      () => `${pattern}, after: ${this.text.slice(-500)}`,
    );
  }

  ended() {
    return until(() => this.closed);
  }

  get statuses() {
    return [...this.text.matchAll(/HTTP\/1\.1 (\d+)/g)].map((match) => Number(match[1]));
  }
}

/** However its bounds are tried, it must make do with 1 GiB. */
async function start(t, ...rest) {
  const relay = await OwnRelay.start(scratch(t), ...rest);
  execFileSync('prlimit', [`--pid=${serviceOf(relay).pid}`, `--data=${1024 * MIB}`]);
  return relay;
}

async function startWithClock(t) {
  const box = scratch(t);
  const clock = new FalseClock(box).shareWith('jailbox-relay');
  return { clock, relay: await OwnRelay.start(box) };
}

const closedOf = (wires) => wires.filter((wire) => wire.closed).length;
const readCall = (id, path) =>
  JSON.stringify(['mcp:call', { id, tool: 'read_file', params: { path } }]);

/** A call of exactly `size` bytes. The relay does not pass its padding on. */
function paddedCall(id, size) {
  return `42/jailbox,${readCall(id, id)}`.padEnd(size);
}

function uploadHead({ agentToken }, size) {
  const headers = [`Authorization: Bearer ${agentToken}`, `Content-Length: ${size}`];
  return request('POST /mcp', HOST, ...headers, 'Expect: 100-continue');
}

async function activeJob(relay, options) {
  const job = await relay.job();
  return { job, buyer: await relay.fakeBuyer(job, options) };
}

function serviceOf(relay) {
  return new Proc(relay.child.pid).descendants.at(-1);
}

describe('HTTP', () => {
  test('pipelined requests are answered in order on one connection', async (t) => {
    const wire = await Wire.open(await start(t));
    await wire.write((HEALTH + request('HEAD /nowhere', HOST)).repeat(1000));
    await wire.write(request('GET /v1/health?x=1', HOST, 'Connection: close'));
    await wire.ended();
    assert.deepEqual(wire.statuses, [...Array(1000).fill([200, 404]).flat(), 200]);
    assert.match(wire.text, /^Cache-Control: no-store\r$/m);
    assert.doesNotMatch(wire.text, /NOT_FOUND/);
  });

  test('a body may wait for 100 Continue, and come in chunks', async (t) => {
    const relay = await start(t);
    const wire = await Wire.open(relay);
    const headers = ['Expect: 100-continue', 'Transfer-Encoding: chunked'];
    const credential = `Authorization: Bearer ${await relay.operator()}`;
    await wire.write(request('POST /v1/jailbox/one/token', HOST, credential, ...headers));
    await wire.heard(/100 Continue/);
    for (const byte of '8\r\n{"mode":\r\nb\r\n"standard"}\r\n0\r\n\r\n') await wire.write(byte);
    await wire.heard(/"mode":"standard"/);
    assert.deepEqual(wire.statuses, [100, 200]);
  });

  test('a faulty request gets an error that names the fault, and is closed', async (t) => {
    const relay = await start(t);
    const post = (...headers) => request('POST /mcp', HOST, ...headers);
    const chunked = 'Transfer-Encoding: chunked';
    const cases = [
      ['hello\r\n\r\n', 400],
      [request('GET /v1/health'), 400],
      [request('GET /v1/health', HOST, 'Accept: */*', 'Host: other'), 400],
      ...['a/b', 'a@b', '$(id)', 'a:b', 'a:65536', '[a]'].map((host) => [
        request('GET /v1/health', `Host: ${host}`),
        400,
      ]),
      [post('Content-Length: 1', chunked), 400],
      [post('Content-Length: 1', 'Content-Length: 2'), 400],
      [post('Transfer-Encoding: gzip'), 400],
      [post(`Cookie: ${'x'.repeat(17_000)}`), 431],
      [post(...Array(100).fill('A: b')), 431],
      [post(chunked) + `1;${'x'.repeat(40_000)}`, 431],
      [post('Content-Length: 65537', 'Expect: 100-continue'), 413],
      [post(`Content-Length: ${2 ** 40}`), 413],
      [post(chunked) + `20000\r\n${'x'.repeat(0x20000)}`, 413],
    ];
    const codes = { 400: 'BAD_REQUEST', 413: 'PAYLOAD_TOO_LARGE', 431: 'HEADERS_TOO_LARGE' };
    async function check([bytes, status]) {
      const wire = await Wire.open(relay);
      await wire.write(bytes);
      await wire.ended();
      assert.deepEqual(wire.statuses, [status], bytes.slice(0, 120));
      assert.equal(JSON.parse(wire.text.split('\r\n\r\n')[1]).error.code, codes[status]);
    }
    await Promise.all(cases.map(check));
  });

  test('a large body needs a credential', async (t) => {
    const relay = await start(t);
    const { job } = await activeJob(relay);
    const body = '{"jsonrpc":"2.0","id":1,"method":"ping"}'.padEnd(MIB);
    const headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    };
    const post = (token) => relay.request('POST', '/mcp', { token, headers, body });
    assert.deepEqual((await post(job.agentToken)).body.result, {});
    assert.equal((await post()).status, 413);
  });

  test('TLS is 1.2 or later', async (t) => {
    const box = scratch(t);
    const identity = certificate(box, 'IP:127.0.0.1');
    const relay = await OwnRelay.start(box, [], { tls: identity });
    async function connect(version) {
      const versions = { minVersion: version, maxVersion: version, ciphers: 'ALL:@SECLEVEL=0' };
      const socket = tls.connect({
        host: '127.0.0.1',
        port: relay.port,
        ca: identity.cert,
        ...versions,
      });
      await once(socket, 'secureConnect');
      socket.destroy();
    }
    await connect('TLSv1.2');
    await assert.rejects(connect('TLSv1.1'), /protocol version/);
    const { job } = await activeJob(relay);
    assert.match((await relay.connectToken(job)).wsUrl, /^wss:/);
    const path = 'x'.repeat(MIB);
    assert.equal(await (await relay.agent(job)).read(path), path);
  });

  test('only a configured proxy is believed, and only about its own peer', async (t) => {
    const relay = await start(t, ['--proxy', '127.0.1.0/24']);
    const { jobId, agentToken } = await relay.job();
    const ask = (from, forwarded, token = agentToken) =>
      relay.request('GET', `/v1/jailbox/${jobId}/connect-token`, {
        token,
        from,
        headers: { host: '[::1]:8', 'x-forwarded-for': forwarded, 'x-forwarded-proto': 'https' },
      });
    const [proxy, other, locked, free] = ['127.0.1.1', '127.0.2.1', '192.0.2.1', '192.0.2.2'];
    assert.equal((await ask(proxy, free)).body.data.wsUrl, 'wss://[::1]:8/ws');
    assert.equal((await ask(other, free)).body.data.wsUrl, 'ws://[::1]:8/ws');

    for (let n = 0; n < 5; n++) await ask(proxy, locked, `wrong${n}`);
    for (const [from, forwarded, status] of [
      [proxy, locked, 401],
      [proxy, `${free}, ${locked}`, 401],
      [proxy, [free, locked], 401],
      [proxy, `${locked}, 127.0.1.2`, 401],
      [proxy, `::ffff:${locked}`, 401],
      [proxy, `${locked}:4711`, 401],
      [proxy, `${locked}, ${free}`, 200],
      [proxy, `${locked}, unknown`, 200],
      [other, locked, 200],
    ]) {
      assert.equal((await ask(from, forwarded)).status, status, `${forwarded} from ${from}`);
    }
  });
});

describe('Socket.IO', () => {
  test('other transports and versions get the errors of Engine.IO', async (t) => {
    const relay = await start(t);
    const get = async (query) => (await relay.request('GET', `/ws/?${query}`)).body;
    assert.deepEqual(await get('EIO=4&transport=webtransport'), {
      code: 0,
      message: 'Transport unknown',
    });
    assert.equal((await get('EIO=3&transport=websocket')).code, 5);
    assert.equal((await get('EIO=4&transport=websocket')).code, 3);
  });

  test('a client that is refused hears why, and is closed', async (t) => {
    const relay = await start(t);
    async function check([packet, answer]) {
      const wire = await Wire.webSocket(relay, '/ws');
      assert.deepEqual([wire.handshake.pingInterval, wire.handshake.pingTimeout], [25_000, 20_000]);
      await wire.send(packet);
      await wire.ended();
      assert.ok(wire.text.endsWith(answer), wire.text);
    }
    const cases = [
      ['40', '44{"message":"Invalid namespace"}'],
      ['40/other,{}', '44/other,{"message":"Invalid namespace"}'],
      ['40/jailbox,', '44/jailbox,{"message":"Authentication failed"}'],
      ['40/jailbox,'.padEnd(4096), '44/jailbox,{"message":"Authentication failed"}'],
      [
        '40/jailbox,'.padEnd(4097),
        `"maxPayload":${(await Wire.webSocket(relay)).handshake.maxPayload}}`,
      ],
    ];
    await Promise.all(cases.map(check));
  });

  test('an event may ask for an acknowledgement, and DISCONNECT ends the connection', async (t) => {
    const relay = await start(t);
    const { job, buyer } = await activeJob(relay);
    const wire = await Wire.agent(relay, job);
    for (const noise of ['', '9', '42/jailbox', `42/other,${readCall('a', 'elsewhere')}`])
      await wire.send(noise);
    await wire.send(`42/jailbox,17${readCall('b', 'acknowledged')}`);
    await wire.heard(/"text":"acknowledged"/);
    await wire.send('41/jailbox,');
    await buyer.heard('jailbox:agent_disconnected');
    assert.equal(buyer.payloads('mcp:call').length, 1);
  });

  test('a goodbye follows all that was sent, also to a client that is behind and talks', async (t) => {
    const relay = await start(t);
    const { job, buyer } = await activeJob(relay);
    const wire = await Wire.agent(relay, job);
    wire.socket.pause();
    await wire.send(`42/jailbox,${readCall('a', 'x'.repeat(8 * MIB))}`);
    await buyer.heard('mcp:call');
    buyer.emit('jailbox:accept');
    await buyer.closed();
    assert.equal(buyer.payloads('jailbox:attestation').length, 1);
    await wire.send(paddedCall('late', MIB));
    wire.socket.resume();
    await until(() => wire.text.endsWith('41/jailbox,'));
    assert.ok(wire.text.length > 8 * MIB);
    assert.match(wire.text.slice(-500), /"completed"/);
  });
});

describe('bounds', { concurrency: true }, () => {
  test('a message may be as large as the handshake says, and its memory comes back', async (t) => {
    const relay = await start(t);
    const wire = await Wire.agent(relay, (await activeJob(relay)).job);
    const { maxPayload } = wire.handshake;
    await wire.send(paddedCall('largest', maxPayload));
    await wire.heard(/"text":"largest"/);
    assert.ok(parseInt(serviceOf(relay).field('RssAnon')) * 1024 < maxPayload);
    await wire.send(paddedCall('larger', maxPayload + 1));
    await wire.ended();
    assert.doesNotMatch(wire.text, /larger/);
  });

  test('when half-received messages fill their memory, the oldest is closed', async (t) => {
    const relay = await start(t);
    const { job } = await activeJob(relay);
    const wires = [];
    for (let n = 0; n < 5; n++) wires.push(await Wire.agent(relay, job));
    const almost = Buffer.from(paddedCall('late', wires[0].handshake.maxPayload - 1));
    for (const wire of wires) await wire.send(almost, 1);
    await wires[0].ended();
    await wires[1].write(' ');
    await wires[1].heard(/"text":"late"/);
    assert.equal(closedOf(wires), 1);
  });

  test('a reader may be two of the largest messages behind, but not far more', async (t) => {
    const relay = await start(t, SMALL_FILES);
    let text;
    const answer = () => ({ success: true, text, end: 'complete' });
    const { job, buyer } = await activeJob(relay, { answer });
    const wire = await Wire.agent(relay, job);
    text = 'x'.repeat(wire.handshake.maxPayload - 200);
    async function fallBehind(ids) {
      wire.socket.pause();
      for (const id of ids) await wire.send(`42/jailbox,${readCall(id, id)}`);
    }
    await fallBehind('ab');
    await until(async () => (await relay.describe(job)).counts.reads === 2);
    wire.socket.resume();
    await until(() => wire.text.length > 2 * text.length && wire.text.endsWith('"complete"}]'));
    assert.deepEqual(buyer.payloads('jailbox:agent_disconnected'), []);
    await fallBehind('cdefghij');
    await buyer.heard('jailbox:agent_disconnected');
  });

  test('when unsent messages fill their memory, the oldest reader is closed', async (t) => {
    const relay = await start(t);
    let text;
    const { job, buyer } = await activeJob(relay, { answer: () => ({ success: true, text }) });
    const wires = [];
    for (let n = 0; n < 5; n++) wires.push(await Wire.agent(relay, job));
    text = 'x'.repeat(wires[0].handshake.maxPayload - 200);
    for (const [n, wire] of wires.entries()) {
      wire.socket.pause();
      await wire.send(`42/jailbox,${readCall(`${n}`, 'a')}`);
      await until(async () => (await relay.describe(job)).counts.reads === n + 1);
    }
    for (const wire of wires.slice(0, 2)) wire.socket.resume();
    await until(() => wires[0].closed && wires[1].text.length > text.length);
    assert.ok(wires[0].text.length < text.length);
    assert.deepEqual([closedOf(wires), buyer.socket.connected], [1, true]);
  });

  test('a body at /mcp may be as large as the largest message', async (t) => {
    const relay = await start(t, SMALL_FILES);
    const { job } = await activeJob(relay);
    const { maxPayload } = (await Wire.webSocket(relay)).handshake;
    for (const [size, status] of [
      [maxPayload, 100],
      [maxPayload + 1, 413],
    ]) {
      const wire = await Wire.open(relay);
      await wire.write(uploadHead(job, size));
      await wire.heard(/HTTP/);
      assert.deepEqual(wire.statuses, [status]);
    }
  });

  test('an idle connection has 75 s, and a large body 120', async (t) => {
    const { relay, clock } = await startWithClock(t);
    const job = await relay.job();
    const [idle, upload] = await Wire.many(2, relay);
    const watch = clock.stopwatch();
    await Promise.all([idle.write(HEALTH), upload.write(uploadHead(job, MIB))]);
    await Promise.all([idle.heard(/200 OK/), upload.heard(/100 Continue/)]);
    await relay.data('GET', '/v1/health');
    const late = watch.read();
    for (const [wire, seconds] of [
      [idle, 75],
      [upload, 120],
    ]) {
      watch.skipTo(seconds - 10);
      await relay.data('GET', '/v1/health');
      assert.equal(wire.closed, false);
      watch.skipTo(seconds + late);
      await wire.ended();
    }
  });

  test('a client that does not answer a ping within 20 s is closed', async (t) => {
    const { relay, clock } = await startWithClock(t);
    const job = await relay.job();
    const wires = [await Wire.agent(relay, job), await Wire.agent(relay, job)];
    clock.skip(25);
    await until(() => wires.every((wire) => wire.text.endsWith('\x012')));
    await wires[1].send('3');
    await wires[1].caughtUp();
    clock.skip(20);
    await wires[0].ended();
    assert.equal((await relay.describe(job)).agentConnected, true);
  });

  test('one address has 64 unfinished handshakes, unless it is a proxy or localhost', async (t) => {
    const relay = await start(t, ['--proxy', '127.0.0.3']);
    const spared = [...(await Wire.many(70, relay)), ...(await Wire.many(70, relay, '127.0.0.3'))];
    const crowd = await Wire.many(70, relay, '127.0.0.2');
    await until(() => closedOf(crowd) >= 6);
    await relay.data('GET', '/v1/health');
    assert.deepEqual([closedOf(crowd), closedOf(spared)], [6, 0]);
  });

  test('past 512 unfinished handshakes, the oldest give way to newcomers', async (t) => {
    const relay = await start(t);
    const { job } = await activeJob(relay);
    const agent = await relay.agent(job);
    const crowd = [...(await Wire.many(300, relay)), ...(await Wire.many(300, relay))];
    await relay.data('GET', '/v1/health');
    await until(() => closedOf(crowd) >= 89);
    assert.equal(closedOf(crowd.slice(300)), 0);
    assert.equal(await agent.read('still'), 'still');
  });

  test('out of descriptors, it waits without spinning, and serves again', async (t) => {
    const relay = await start(t);
    const service = serviceOf(relay);
    const allow = (count) =>
      execFileSync('prlimit', [`--pid=${service.pid}`, `--nofile=${count}:`]);
    const cpuMs = () => parseInt(service.read('schedstat')) / 1e6;
    allow(1);
    const wire = await Wire.open(relay);
    await wire.write(HEALTH);
    const before = cpuMs();
    await delay(1000);
    assert.ok(cpuMs() - before < 100);
    assert.equal(wire.text, '');
    allow(100);
    await wire.heard(/200 OK/);
  });

  test('a handshake, a head, a body and a join each have a deadline', async (t) => {
    const box = scratch(t);
    const other = scratch(t);
    const clocks = [box, other].map((it) => new FalseClock(it).shareWith('jailbox-relay'));
    const secure = await OwnRelay.start(box, [], { tls: certificate(box, 'IP:127.0.0.1') });
    const relay = await OwnRelay.start(other);
    const agent = await relay.agent((await activeJob(relay)).job);
    const [idle, head, body] = await Wire.many(3, relay);
    await idle.write(HEALTH);
    await head.write('GET / HTTP/1.1\r\nA: ');
    await body.write(request('POST /mcp', HOST, 'Content-Length: 1000'));
    const join = await Wire.webSocket(relay);
    const wires = [await Wire.open(secure), head, body, join];
    const drip = setInterval(() => [head.write('x'), body.write('x'), join.send('3')], 20);
    t.after(() => clearInterval(drip));
    for (let second = 0; second < 10; second++) {
      await delay(40);
      for (const clock of clocks) clock.skip(1);
    }
    await Promise.all(wires.map((wire) => wire.ended()));
    assert.equal(idle.closed, false);
    assert.equal(await agent.read('still'), 'still');
  });
});

// Apart from the other bounds: a connection that they kept silent for 2 s would be turned out.
test('connections leave descriptors for the database', async (t) => {
  const box = scratch(t);
  const relay = new OwnRelay(box);
  const serve = ['serve', '--state', relay.state, '--listen', '127.0.0.1:0'];
  relay.child = box.spawn('prlimit', ['--nofile=100', relayProgram(box), ...serve]);
  [, relay.url, relay.port] = await relay.child.waitFor(/listening on (\S+:(\d+))\n/);
  const crowd = await Wire.many(150, relay);
  for (const wire of crowd) await wire.write(HEALTH);
  await until(() => crowd.every((wire) => wire.text) && closedOf(crowd) >= 150 - 68);
  assert.equal(closedOf(crowd), 150 - 68);
});

test('past 2,048 idle connections, the oldest is closed', async (t) => {
  const relay = await start(t);
  const wires = [];
  for (const count of [1, ...Array(8).fill(256)]) {
    assert.equal(closedOf(wires), 0);
    const more = await Wire.many(count, relay);
    await Promise.all(more.map((wire) => wire.write(HEALTH)));
    await until(() => more.every((wire) => wire.text));
    wires.push(...more);
  }
  await wires[0].ended();
  assert.equal(closedOf(wires), 1);
});

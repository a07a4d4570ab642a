// The "host" here is a network namespace that the test made; see support/world.mjs.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { onlySession } from './support/log.mjs';
import { Proc, allGone } from './support/proc.mjs';
import { Scratch, scratch } from './support/scratch.mjs';
import { HOST, NODE, WITH_NODE, World } from './support/world.mjs';

const ground = new Scratch();
let world;
before(async () => (world = await World.make(ground)));
after(() => ground.dispose());

const fetching = (place) => `curl -gsm 10 'http://${place}/' || echo curl $?`;
const onHost = async (box, script) => (await world.run(box, ['sh', '-c', script])).stdout;
const forwardersOf = ({ pid }) =>
  new Proc(pid).descendants.filter(({ argv }) => argv[0] === 'jailbox-forwarder');

/** Runs a web server inside, which listens on port 3000 of `address`. */
async function serveInside(box, flags, address) {
  box.plant({
    'server.cjs': `require('http').createServer((_, response) => response.end('inside\\n'))
      .listen(3000, '${address}', () => console.log('listening'));`,
  });
  const jailbox = world.startIn(box, [...WITH_NODE, ...flags], `exec '${NODE}' server.cjs`);
  await jailbox.waitFor(/^listening/);
  return jailbox;
}

test('--host-port opens that port of the host, and no other', async (t) => {
  const box = scratch(t);
  const script = ['127.0.0.1:8080', '[::1]:8080', 'localhost:8080', '127.0.0.1:80'].map(fetching);
  const flags = ['--network', 'none', '--host-port', '8080', '--host-port', '8080'];
  const { stdout, stderr } = await world.runIn(box, flags, script.join('; '));
  assert.equal(stdout, `${'127.0.0.1:8080\n'.repeat(3)}curl 7\n`, stderr);
  assert.match(stderr, /the host's port 8080/);
  assert.match(onlySession(box).entries[0].channels.join(), /8080/);
  assert.equal((await world.runIn(box, [], fetching('127.0.0.1:8080'))).stdout, 'curl 7\n');
});

test('streams arrive whole, past a half-close, with more clients than are served at once', async (t) => {
  const box = scratch(t, {
    'client.cjs': `async function echoes(size) {
        const sent = require('crypto').randomBytes(size);
        const socket = require('net').connect(7, '127.0.0.1').end(sent);
        return Buffer.concat(await socket.toArray()).equals(sent);
      }
      Promise.all([32 << 20, ...Array(300).fill(1000)].map(echoes))
        .then((results) => console.log(results.filter(Boolean).length));`,
  });
  const flags = [...WITH_NODE, '--host-port', '7'];
  const { stdout, stderr } = await world.runIn(box, flags, `'${NODE}' client.cjs`);
  assert.equal(stdout, '301\n', stderr);
});

test('a host port with no server resets the connection, and a risky one gets a warning', async (t) => {
  const run = (port) =>
    world.runIn(scratch(t), ['--host-port', port], fetching(`127.0.0.1:${port}`));
  const [risky, plain] = await Promise.all(['9222', '5432'].map(run));
  assert.match(plain.stdout, /^curl (7|55|56)\n$/);
  assert.match(risky.stderr, /--host-port 9222 .*browser.*leave the sandbox/);
  assert.doesNotMatch(plain.stderr, /leave the sandbox/);
});

for (const address of ['127.0.0.1', '::1', '0.0.0.0']) {
  test(`--port reaches a server on ${address} inside, from the host's loopback only`, async (t) => {
    const box = scratch(t);
    const jailbox = await serveInside(box, ['--network', 'none', '--port', '3000'], address);
    const script = ['127.0.0.1:3000', '[::1]:3000', `${HOST}:3000`].map(fetching).join('; ');
    assert.equal(await onHost(box, script), 'inside\ninside\ncurl 7\n');
    assert.match(jailbox.stderr, /port 3000 published/);
    await jailbox.kill('SIGTERM');
  });
}

test('a server that resets or closes during an upload is seen to do just that', async (t) => {
  const box = scratch(t, {
    'server.cjs': `const endings = ['resetAndDestroy', 'end'];
      // By then the upload has usually stalled, so that the forwarder's write meets the reset first.
      const serve = (socket) => setTimeout(() => socket[endings.shift()](), 300);
      require('net').createServer({ pauseOnConnect: true }, serve)
        .listen(3000, '127.0.0.1', () => console.log('listening'));`,
  });
  const flags = [...WITH_NODE, '--port', '3000'];
  await world.startIn(box, flags, `exec '${NODE}' server.cjs`).waitFor(/^listening/);
  const client = `const say = (what) => process.stdout.write(what, () => process.exit());
    require('net').connect(3000, '127.0.0.1').on('error', ({ code }) => say(code))
      .on('end', () => say('end')).resume().write(Buffer.alloc(64 << 20));`;
  const upload = async () => (await world.run(box, [NODE, '-e', client])).stdout;
  assert.deepEqual([await upload(), await upload()], ['ECONNRESET', 'end']);
});

test('without --port, a server inside is not reached', async (t) => {
  const box = scratch(t);
  await serveInside(box, [], '0.0.0.0');
  assert.equal(await onHost(box, fetching('127.0.0.1:3000')), 'curl 7\n');
});

test('a port that cannot be served stops the start, and is named', async (t) => {
  for (const [flags, message] of [
    [['--port', '8080'], /port 8080 is in use on the host/],
    [['--port', '3000', '--host-port', '3000'], /--port 3000 and --host-port 3000/],
    [['--port', '0'], /--port.*1 to 65535/],
    [['--host-port', '70000'], /--host-port.*1 to 65535/],
  ]) {
    const { status, stdout, stderr } = await world.runIn(scratch(t), flags, 'echo started');
    assert.notEqual(status, 0);
    assert.equal(stdout, '');
    assert.match(stderr, message);
  }
});

test('the forwarders are confined and out of sight, and the run stops if one dies', async (t) => {
  for (const victim of [0, 1]) {
    const script = 'cat /proc/[0-9]*/comm; echo started; exec sleep 600';
    const jailbox = world.startIn(scratch(t), ['--port', '3000', '--host-port', '80'], script);
    await jailbox.waitFor(/^started/m);
    assert.match(jailbox.stdout, /^sh$/m);
    assert.doesNotMatch(jailbox.stdout, /forward/);
    const forwarders = forwardersOf(jailbox);
    const walls = forwarders.map((it) => [it.field('Seccomp'), Number(it.field('CapEff'))]);
    assert.deepEqual(walls, Array(2).fill(['2', 0]));

    process.kill(forwarders[victim].pid, 'SIGKILL');
    const { status, stderr } = await jailbox.exit();
    assert.notEqual(status, 0);
    assert.match(stderr, /jailbox-forwarder was killed/);
  }
});

test('nothing outlives a killed supervisor, and its port is free again', async (t) => {
  const box = scratch(t);
  const jailbox = await serveInside(box, ['--port', '3000', '--host-port', '80'], '127.0.0.1');
  assert.equal(await onHost(box, fetching('127.0.0.1:3000')), 'inside\n');
  const family = new Proc(jailbox.pid).descendants;
  await jailbox.kill();
  await allGone(family);
  assert.equal((await world.runIn(box, ['--port', '3000'], 'echo started')).stdout, 'started\n');
});

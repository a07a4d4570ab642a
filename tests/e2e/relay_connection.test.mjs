import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { onlySession, verifiedSession } from './support/log.mjs';
import { Relay, certificate, serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';

async function assertCannotJoin(box, args, cause, env) {
  const { status, stderr } = await box.run(args, { env });
  assert.equal(status, 1, stderr);
  assert.match(stderr, cause);
  assert.deepEqual(fs.readdirSync(box.project), []);
}

test('a wrong UID fails the start, after one attempt', async (t) => {
  const box = scratch(t);
  const relay = await Relay.listen(box);
  const args = ['.', '--uid', '0'.repeat(32), '--relay', relay.url, '--yes'];
  await assertCannotJoin(box, args, /Invalid UID.*Check the UID/);
  assert.equal(relay.attempts.length, 1);
});

test('a relay that is not there fails the start, and is named', async (t) => {
  const box = scratch(t);
  const relay = await Relay.listen(box);
  await relay.close();
  await assertCannotJoin(
    box,
    relay.args('.'),
    new RegExp(`${new URL(relay.url).host}.*refused.*--relay`),
  );
});

test('a trusted certificate for the right host is accepted', async (t) => {
  const box = scratch(t, { a: '1' });
  const tls = certificate(box, 'IP:127.0.0.1');
  const options = { server: { tls }, env: { SSL_CERT_FILE: tls.file } };
  const { agent, finish } = await serveRelay(box, [], options);
  assert.equal(await agent.read('a'), '1');
  await finish();
});

test('a relay is reached by name, and its certificate is checked against that', async (t) => {
  const box = scratch(t, { a: '1' });
  const tls = certificate(box, 'DNS:localhost');
  const relay = await Relay.listen(box, { tls });
  relay.url = relay.url.replace('127.0.0.1', 'localhost');
  await relay.joinedBy(box.start(relay.args('.'), { env: { SSL_CERT_FILE: tls.file } }));
  assert.equal(await relay.agent.read('a'), '1');
});

// What is wrong, the name in the certificate, the file that is trusted, and the error.
const BAD_CERTIFICATES = [
  ['that the system does not trust', 'IP:127.0.0.1', () => undefined, /self.signed/],
  [
    'that SSL_CERT_FILE does not trust',
    'IP:127.0.0.1',
    (_, box) => certificate(box, 'IP:127.0.0.1').file,
    /self.signed|signature/,
  ],
  ['for another host', 'DNS:relay.invalid', (own) => own.file, /mismatch/],
];

for (const [fault, name, trusted, cause] of BAD_CERTIFICATES) {
  test(`a relay with a certificate ${fault} never hears the UID`, async (t) => {
    const box = scratch(t);
    const tls = certificate(box, name);
    const relay = await Relay.listen(box, { tls });
    await assertCannotJoin(box, relay.args('.'), cause, { SSL_CERT_FILE: trusted(tls, box) });
    assert.deepEqual(relay.attempts, []);
  });
}

test('the pings of the server are answered', async (t) => {
  const server = { pingInterval: 10 };
  const { jailbox, relay } = await serveRelay(scratch(t), [], { server });
  let pongs = 0;
  relay.socket.conn.on('heartbeat', () => pongs++);
  await jailbox.until(() => pongs >= 3);
});

test('a lost connection is restored, and the session goes on', async (t) => {
  const box = scratch(t, { a: '1' });
  const { jailbox, relay, agent, finish } = await serveRelay(box);
  relay.reachable = false;
  relay.dropConnection();
  await jailbox.until(() => relay.turnedAway > 0);
  relay.reachable = true;
  await relay.heard('jailbox:pre_scan_done', 2);
  assert.equal(await agent.read('a'), '1');
  await finish();
  const { states } = await verifiedSession(box);
  assert.deepEqual(states, ['active', 'disconnected', 'active', 'completed']);
});

test('a paused session is paused again after a reconnect', async (t) => {
  const { jailbox, relay, agent } = await serveRelay(scratch(t, { a: '1' }));
  jailbox.type('pause');
  await relay.heard('jailbox:pause');
  relay.dropConnection();
  await relay.heard('jailbox:pause', 2);
  await agent.refused('read_file', { path: 'a' }, /paused/);
  jailbox.type('resume');
  await relay.heard('jailbox:resume');
  assert.equal(await agent.read('a'), '1');
});

test('while the connection is lost, the buyer can abort but not accept', async (t) => {
  const box = scratch(t);
  const { jailbox, relay } = await serveRelay(box);
  relay.reachable = false;
  relay.dropConnection();
  await jailbox.until(() => onlySession(box).states.includes('disconnected'));
  jailbox.type('accept');
  await jailbox.waitFor(/cannot accept.*disconnected/);
  jailbox.pressCtrlC();
  assert.equal((await jailbox.exit()).status, 4, jailbox.stderr);
  await verifiedSession(box, 'aborted');
});

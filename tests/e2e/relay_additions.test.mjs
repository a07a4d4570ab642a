// The buyer's side of what our own relay adds to the protocol, against Socket.IO's own server.

import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { test } from 'node:test';

import { Buyer } from './support/buyer.mjs';
import { assertFields, verifiedSession } from './support/log.mjs';
import { serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { until } from './support/wait.mjs';

const SUPERVISED = ['--write', '--supervised'];

/** The results that the current connection brings from now on. */
function collectResults(relay) {
  const results = [];
  relay.socket.on('mcp:result', (result) => results.push(result));
  return results;
}

async function reconnect(relay) {
  const count = relay.payloads('jailbox:pre_scan_done').length;
  relay.dropConnection();
  await relay.heard('jailbox:pre_scan_done', count + 1);
}

test('the dialect selects the tools, and the metadata agrees with the log', async (t) => {
  const box = scratch(t, { 'a.txt': 'one\n', 'b.png': 'PNG' });
  const { relay, agent, finish } = await serveRelay(box);
  const results = collectResults(relay);
  const call = (tool, params) => {
    const id = String(results.length);
    relay.socket.emit('mcp:call', { id, tool, params, dialect: 'mcp' });
    return until(() => results.find((result) => result.id === id));
  };
  const image = await call('read_media_file', { path: 'b.png' });
  assert.deepEqual(image.result.content, [{ type: 'image', mimeType: 'image/png', data: 'UE5H' }]);
  await call('search_files', { path: '.', pattern: '*.txt' });
  await call('directory_tree', { path: '.' });
  await call('read_text_file', { path: 'gone' });
  await agent.refused('read_media_file', { path: 'b.png' }, /Unknown tool/);
  const batch = await call('read_multiple_files', { paths: ['a.txt', 'gone'] });
  assertFields(batch.metadata, { operation: 'read', path: 'gone', blocked: true });
  await finish();

  const logged = (await verifiedSession(box)).entries.filter((entry) => entry.tool);
  const outcome = ({ operation, blockReason }) => [operation, blockReason];
  assert.deepEqual(
    results.slice(0, 5).map(({ metadata }) => outcome(metadata)),
    logged.slice(0, 5).map(outcome),
  );
  assert.equal(results[1].metadata.operation, 'search');
});

test('the key comes with the terms of the session', async (t) => {
  for (const [flags, terms] of [
    [SUPERVISED, { mode: 'supervised', permissions: { read: true, write: true } }],
    [['--standard'], { mode: 'standard', permissions: { read: true, write: false } }],
  ]) {
    const { relay, finish } = await serveRelay(scratch(t), flags);
    assertFields(await relay.heard('jailbox:session_key'), terms);
    await finish();
  }
});

test('a cancelled call is not applied and gets no result, while another goes on', async (t) => {
  const box = scratch(t);
  const buyer = new Buyer(box);
  const { relay, finish } = await serveRelay(box, SUPERVISED);
  const results = collectResults(relay);
  relay.socket.emit('mcp:call', { id: 1, tool: 'write_file', params: { path: 'a', content: '' } });
  const kept = relay.deliver('1', 'write_file', { path: 'b', content: '' });
  await buyer.pending(2);
  relay.socket.emit('mcp:cancel', { id: 1 });
  await buyer.approve();
  await kept;
  await finish();
  assert.deepEqual([box.exists('a'), box.exists('b'), results.length], [false, true, 1]);
});

test('an open call that each new connection brings again is answered once', async (t) => {
  const box = scratch(t);
  const buyer = new Buyer(box);
  const { relay, agent, finish } = await serveRelay(box, SUPERVISED);
  const call = { id: 'w', tool: 'write_file', params: { path: 'a', content: 'once' } };
  relay.socket.emit('mcp:call', call);
  await buyer.pending();
  for (let i = 0; i < 2; i++) {
    await reconnect(relay);
    relay.socket.emit('mcp:call', call);
    await agent.ok('list_directory');
  }
  const results = collectResults(relay);
  await buyer.approve();
  await until(() => results.length > 0);
  assert.equal(await agent.read('a'), 'once');
  assert.equal(results.filter(({ id }) => id === 'w').length, 1);
  assertFields(results[0].metadata, { operation: 'write', logged: undefined });
  await finish();
  assert.equal((await verifiedSession(box)).entriesOf('write').length, 1);
});

test('a resume that the relay never confirmed is repeated after the announcement', async (t) => {
  const box = scratch(t);
  const { relay, agent, jailbox, finish } = await serveRelay(box);
  const { x } = generateKeyPairSync('ed25519').publicKey.export({ format: 'jwk' });
  const publicKey = Buffer.from(x, 'base64url').toString('base64');
  relay.socket.emit('jailbox:relay_key', { publicKey });
  await agent.ok('list_directory');
  jailbox.type('pause');
  jailbox.type('resume');
  await relay.heard('jailbox:resume');
  await reconnect(relay);
  await relay.heard('jailbox:resume', 2);
  const names = relay.events.map(({ name }) => name);
  assert.ok(names.lastIndexOf('jailbox:pre_scan_done') < names.lastIndexOf('jailbox:resume'));
  await finish();
});

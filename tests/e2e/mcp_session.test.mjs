import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { folder, snapshot } from './support/files.mjs';
import { assertFields, onlySession, sessions, verifiedSession } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { scratch } from './support/scratch.mjs';
import { LEGACY, MODERN, StdioClient } from './support/stdio_client.mjs';

const READ = { name: 'read_file', arguments: { path: 'a' } };

const metaOf = (version) => ({
  'io.modelcontextprotocol/protocolVersion': version,
  'io.modelcontextprotocol/clientCapabilities': {},
});

test('each request chooses its own era', async (t) => {
  const client = new StdioClient(scratch(t, { a: '1' }).start(['mcp', '.']));
  const ask = async (method, params) => (await client.request(method, params)).result;
  const _meta = metaOf(MODERN);

  assert.ok((await ask('server/discover', { _meta })).supportedVersions.includes(MODERN));
  for (const method of ['server/discover', 'tools/list']) {
    const result = await ask(method, { _meta });
    assertFields(result, { resultType: 'complete', ttlMs: 0, cacheScope: 'private' });
  }
  const content = [{ type: 'text', text: '1' }];
  assertFields(await ask('tools/call', { ...READ, _meta }), { resultType: 'complete', content });

  await client.initialize();
  assert.deepEqual(await ask('ping'), {});
  assert.deepEqual(await ask('tools/call', READ), { content });
  assert.doesNotMatch(JSON.stringify(await ask('tools/list')), /outputSchema|\$schema/);
});

test('an old version is honoured, and an unknown one is told what there is', async (t) => {
  const client = new StdioClient(scratch(t).start(['mcp', '.']));
  const agreed = async (protocolVersion) =>
    (await client.initialize({ protocolVersion })).protocolVersion;
  assert.equal(await agreed('2024-11-05'), '2024-11-05');
  assert.equal(await agreed('2099-01-01'), LEGACY);
  const { error } = await client.request('tools/list', { _meta: metaOf('2099-01-01') });
  assert.ok(error.data.supported.includes(MODERN));
});

test('a start without a tool call leaves nothing behind', async (t) => {
  const box = scratch(t, { a: '1', '.env': 'x', '.git/HEAD': 'x' });
  // Landlock can only grant a folder that exists, so every start makes this one.
  box.plant({ '../state/jailbox/sessions': folder });
  const before = snapshot(box.root);
  const { client, finish } = await serveMcp(box, WRITE);
  assert.ok((await client.request('tools/list')).result.tools.length > 0);
  assert.deepEqual(snapshot(box.root), before);
  await finish();
  assert.deepEqual(snapshot(box.root), before);
});

test('the banner and the feed go to stderr, and nothing is left in the project', async (t) => {
  const box = scratch(t, { 'notes.txt': '1' });
  const before = snapshot(box.project);
  const { agent, client, finish } = await serveMcp(box, WRITE);
  await agent.read('notes.txt');
  assert.match((await finish()).stderr, /seccomp[^]*notes\.txt/);
  assert.deepEqual(client.unclaimed, []);
  assert.deepEqual(snapshot(box.project), before);
  await verifiedSession(box);
});

test('calls that were sent before the input closed are all answered', async (t) => {
  const box = scratch(t, { a: '1' });
  const { agent, finish } = await serveMcp(box);
  const reads = Array.from({ length: 300 }, () => agent.read('a'));
  await finish();
  assert.deepEqual(await Promise.all(reads), Array(300).fill('1'));
  assert.equal((await verifiedSession(box)).entriesOf('read').length, 300);
});

test('requests may come from a file, and answers may go to one', async (t) => {
  const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: READ });
  const box = scratch(t, { a: '1', '../in': `${request}\n` });
  const files = [fs.openSync(box.path('../in')), fs.openSync(box.path('../out'), 'w')];
  const jailbox = box.start(['mcp', '.'], { stdio: [...files, 'pipe'] });
  files.forEach((file) => fs.closeSync(file));
  assert.equal((await jailbox.exit()).status, 0, jailbox.stderr);
  assert.equal(JSON.parse(box.read('../out')).result.content[0].text, '1');
});

test('SIGTERM completes the session', async (t) => {
  const box = scratch(t, { a: '1' });
  const { agent, jailbox } = await serveMcp(box);
  await agent.read('a');
  assert.equal((await jailbox.kill('SIGTERM')).status, 0);
  await verifiedSession(box);
});

test('two clients can be served one project at once', async (t) => {
  const box = scratch(t);
  const [writer, reader] = await Promise.all([serveMcp(box, WRITE), serveMcp(box)]);
  await writer.agent.write('a', '1');
  assert.equal(await reader.agent.read('a'), '1');
  assert.equal(sessions(box).length, 2);
});

test('a session that was started without XDG variables is found with them', async (t) => {
  const box = scratch(t, { a: '1' });
  const env = { XDG_STATE_HOME: undefined, XDG_CONFIG_HOME: undefined, XDG_RUNTIME_DIR: undefined };
  const { agent, finish } = await serveMcp(box, [], { env });
  await agent.read('a');
  await finish();
  const { status, stdout } = await box.run(['verify']);
  assert.equal(status, 0);
  assert.ok(stdout.includes(onlySession(box, `${box.env.HOME}/.local/state`).id));
});

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { edit } from './support/agent.mjs';
import { link, numbered, snapshot } from './support/files.mjs';
import { assertFields, sha256, verifiedSession } from './support/log.mjs';
import { WRITE } from './support/mcp.mjs';
import { serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';

const FILES = { 'a.txt': 'héllo\n', empty: '', near: link('a.txt'), 'src/b.c': '\nint sum();\n' };

const hashed = (text) => ({
  contentHash: `sha256:${sha256(text)}`,
  sizeBytes: Buffer.byteLength(text),
});

// The tool, its parameters, the text or JSON of its result, and its metadata.
const READS = [
  ['read_file', { path: 'a.txt' }, 'héllo\n', { operation: 'read', ...hashed('héllo\n') }],
  ['read_file', { path: 'empty' }, '', { operation: 'read', path: 'empty', ...hashed('') }],
  [
    'list_directory',
    {},
    [
      { name: 'a.txt', type: 'file', size: 7 },
      { name: 'empty', type: 'file', size: 0 },
      { name: 'near', type: 'symlink' },
      { name: 'src', type: 'directory' },
    ],
    { operation: 'list_dir', path: '.' },
  ],
  [
    'search_files',
    { pattern: 's\\w+\\(', glob: '*.c' },
    [{ file: 'src/b.c', line: 2, content: 'int sum();' }],
    { operation: 'search' },
  ],
  ['directory_tree', { path: 'src' }, [{ name: 'b.c', type: 'file' }], { operation: 'list_dir' }],
];

test('the reading tools answer in the shapes of the relay protocol', async (t) => {
  const box = scratch(t, FILES);
  const { agent } = await serveRelay(box);
  for (const [tool, params, expected, metadata] of READS) {
    const { text, reply } = await agent.call(tool, params);
    assert.deepEqual(typeof expected === 'string' ? text : JSON.parse(text), expected);
    assert.equal(reply.result.content.length, 1);
    assertFields(reply.metadata, { sovguardScore: 0, ...metadata });
  }
  const modified = new Date('2020-01-02T03:04:05.000Z');
  fs.utimesSync(box.path('a.txt'), modified, modified);
  const info = JSON.parse(await agent.ok('get_file_info', { path: 'a.txt' }));
  assert.deepEqual(info, { path: 'a.txt', type: 'file', size: 7, modified: modified.toJSON() });
});

test('the changing tools land, and the feed has a line for each', async (t) => {
  const box = scratch(t);
  const { agent, finish } = await serveRelay(box, WRITE);
  const { text, reply } = await agent.call('write_file', { path: 'new/a', content: 'é' });
  assert.equal(text, 'Written: new/a (2 bytes)');
  assertFields(reply.metadata, { operation: 'write', path: 'new/a', ...hashed('é') });
  assert.ok(!reply.metadata.approved);

  await agent.ok('edit_file', edit('new/a', 'é', 'e'));
  await agent.ok('create_directory', { path: 'made' });
  await agent.ok('move_file', { source: 'new/a', destination: 'made/b' });
  await agent.ok('delete_file', { path: 'new' });
  assert.equal(box.read('made/b'), 'e');
  assert.deepEqual(Object.keys(snapshot(box.project)), ['.j41', 'made', 'made/b']);
  assert.match((await finish()).stdout, /new\/a.*\n.*new\/a.*\n.*made.*\n.*made\/b.*\n.*new/);
  assert.equal((await verifiedSession(box)).entriesOf('write').length, 5);
});

test('a refusal says that it was blocked, and gives away no host path', async (t) => {
  const box = scratch(t, { ...FILES, '.env': 'x', out: link('../home') });
  const { agent, relay, finish } = await serveRelay(box);
  const { reply } = await agent.call('write_file', { path: 'a.txt', content: 'x' });
  assertFields(reply.metadata, { blocked: true, blockReason: 'read-only session' });
  await agent.refused('read_file', { path: '/workspace/a.txt' }, /absolute path/);
  await agent.refused('read_file', { path: '~/a.txt' }, /does not exist/);

  const replies = [];
  for (const path of ['.env', '.envy', 'out/x', 'src']) {
    replies.push((await agent.call('read_file', { path })).reply);
  }
  const [hidden, missing] = replies;
  assert.equal(hidden.error.replace('.env', '.envy'), missing.error);
  assert.deepEqual({ ...hidden.metadata, path: '.envy' }, missing.metadata);
  await finish();
  await relay.heard('jailbox:accept');
  assert.ok(!JSON.stringify([replies, relay.events]).includes(box.root));
});

test('nothing over maxPayload is sent: a read is whole or refused, a listing is cut', async (t) => {
  const box = scratch(t, {
    fits: 'x'.repeat(15_000),
    large: 'x'.repeat(25_000),
    escapes: '\n'.repeat(15_000),
    ...numbered(1000, (number) => [`many/${number}`, '']),
  });
  const server = { maxHttpBufferSize: 20_000 };
  const { agent, relay, finish } = await serveRelay(box, [], { server });
  await agent.refused('read_file', { path: 'large' }, /too large for this relay/);
  await agent.refused('read_file', { path: 'escapes' }, /too large for this relay/);

  const { text, reply } = await agent.call('list_directory', { path: 'many' });
  assert.ok(JSON.parse(text).length > 100 && JSON.parse(text).length < 1000);
  assert.match(JSON.stringify(reply.result._meta), /For the rest/);

  for (let count = 0; count < 60; count++) assert.equal(await agent.read('fits'), box.read('fits'));
  assert.match((await finish()).stdout, /audit log is too large for the relay/);
  await relay.heard('jailbox:accept');
  assert.deepEqual(relay.payloads('jailbox:audit_log'), []);
  assert.equal(relay.sockets.length, 1);
});

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { fifo, link, snapshot } from './support/files.mjs';
import { verifiedSession } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';

const FILES = { a: '1', 'src/b': '2', pipe: fifo, loop: link('loop') };

const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const writeLine = (content) =>
  '{"jsonrpc":"2.0","id":"raw","method":"tools/call",' +
  `"params":{"name":"write_file","arguments":{"path":"a","content":${content}}}}`;

const BAD_LINES = [
  ['plain words', 'hello', /not valid JSON/],
  ['JSON that is cut short', '{"jsonrpc":"2.0","id":', /not valid JSON/],
  ['JSON that is no object', '42', /is an object/],
  ['a batch', '[{"jsonrpc":"2.0","id":"raw","method":"ping"}]', /Batches/],
  ['an object as id', '{"jsonrpc":"2.0","id":{},"method":"ping"}', /id must be/],
  ['a number as params', '{"jsonrpc":"2.0","id":"raw","method":"ping","params":1}', /params/],
  ['an unknown method', '{"jsonrpc":"2.0","id":"raw","method":"dance"}', /Method not found/],
  ['deep nesting', nested(200_000), /nested/],
  ['deep nesting in an argument', writeLine(nested(200_000)), /nested/],
  ['bytes that are not UTF-8', Buffer.from(writeLine('"caf\xe9"'), 'latin1'), /UTF-8/],
  ['a lone surrogate', writeLine('"\\ud800"'), /surrogate/],
  ['an oversized message', writeLine(`"${'x'.repeat(80 << 20)}"`), /message is too large/],
];

const BAD_CALLS = [
  ['an unknown tool', 'run_command', {}, /Unknown tool/],
  ['a missing argument', 'write_file', { path: 'a' }, /content/],
  ['a number as path', 'read_file', { path: 7 }, /path.* must be a string/],
  ['an object as content', 'write_file', { path: 'a', content: {} }, /content.* must be a string/],
  ['a list as arguments', 'read_file', ['a'], /Invalid arguments/],
  ['edits of the wrong shape', 'edit_file', { path: 'a', edits: ['1'] }, /oldText/],
  ['a NUL in a path', 'write_file', { path: 'a\0.txt', content: 'x' }, /NUL/],
  ['an overlong name', 'write_file', { path: 'n'.repeat(256), content: 'x' }, /255/],
  ['an overlong path', 'read_file', { path: 'n/'.repeat(5000) }, /long/],
  ['reading a FIFO', 'read_file', { path: 'pipe' }, /only files and folders/],
  ['writing a FIFO', 'write_file', { path: 'pipe', content: 'x' }, /only files and folders/],
  ['a loop of links', 'read_file', { path: 'loop' }, /loop of links/],
  ['a missing folder', 'list_directory', { path: 'gone' }, /does not exist/],
  ['a folder as a file', 'write_file', { path: 'src', content: 'x' }, /is a folder/],
  ['a file as a folder', 'write_file', { path: 'a/b', content: 'x' }, /is a file/],
  ['deleting a full folder', 'delete_file', { path: 'src' }, /not empty/],
  ['deleting the project', 'delete_file', { path: '.' }, /project itself/],
];

const DIALECTS = {
  MCP: [serveMcp, 'search_files_content', { query: '(1', is_regex: true }],
  relay: [serveRelay, 'search_files', { pattern: '(1' }],
};

for (const [dialect, [serve, search, badRegex]] of Object.entries(DIALECTS)) {
  test(`a bad ${dialect} call is explained and logged, and changes nothing`, async (t) => {
    const box = scratch(t, FILES);
    const { agent, finish } = await serve(box, WRITE);
    const before = snapshot(box.project);
    const calls = [...BAD_CALLS, ['a bad regex', search, badRegex, /Bad regex/]];
    for (const [name, tool, params, cause] of calls) {
      await t.test(name, async () => {
        await agent.refused(tool, params, cause);
        assert.equal(await agent.read('a'), '1');
      });
    }
    assert.deepEqual(snapshot(box.project), before);
    await finish();
    const blocked = (await verifiedSession(box)).entries.filter((entry) => entry.blocked);
    assert.equal(blocked.length, calls.length);
  });
}

test('a bad line on stdio is explained, and changes nothing', async (t) => {
  const box = scratch(t, FILES);
  const { agent, client, finish } = await serveMcp(box, WRITE);
  for (const [name, line, cause] of BAD_LINES) {
    await t.test(name, async () => {
      const { error, result } = await client.sendRaw(line);
      assert.ok(error ?? result.isError);
      assert.match(error?.message ?? result.content[0].text, cause);
      assert.equal(await agent.read('a'), '1');
    });
  }
  await client.sendRaw(`${writeLine('"good"')}\r`);
  assert.equal(box.read('a'), 'good');
  await finish();
  await verifiedSession(box);
});

test('nonsense from the relay does not end the session', async (t) => {
  const box = scratch(t, FILES);
  const { agent, relay, finish } = await serveRelay(box, WRITE);
  const write = { tool: 'write_file', params: { path: 'a', content: 'x' } };
  for (const payload of [undefined, null, 'text', [], write, { ...write, id: {} }]) {
    for (const event of ['mcp:call', 'jailbox:status_changed', 'ws:error', 'unheard-of']) {
      relay.socket.emit(event, payload);
    }
  }
  for (const packet of ['2/jailbox,["mcp:call",{', `2/jailbox,${nested(100_000)}`, '9']) {
    relay.socket.conn.write(packet);
  }
  assert.equal(await agent.read('a'), '1');
  assert.equal(relay.sockets.length, 1);
  await finish();
  await verifiedSession(box);
});

test('a null optional argument is absent', async (t) => {
  const { agent } = await serveMcp(scratch(t, FILES));
  assert.equal(await agent.ok('read_text_file', { path: 'a', head: null, tail: null }), '1');
});

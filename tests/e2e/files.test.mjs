import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { edit } from './support/agent.mjs';
import { link, numbered, snapshot, withMode } from './support/files.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { scratch } from './support/scratch.mjs';
import { asOrdinaryUser } from './support/users.mjs';

// What it shows, the file, oldText, newText, and the file afterwards.
const EDITS = [
  ['CRLF stays', 'a\r\nb\r\nc\r\n', 'b', 'B', 'a\r\nB\r\nc\r\n'],
  ['a newline matches and becomes CRLF', 'a\r\nb\r\n', 'a\nb', 'x\ny\nz', 'x\r\ny\r\nz\r\n'],
  ['a BOM stays', '\ufeffa=1\n', 'a=1', 'a=2', '\ufeffa=2\n'],
  ['no last newline is added', 'a\nb', 'b', 'c', 'a\nc'],
  ['newText is literal', 'x\n', 'x', '$& $$ $1 \\1', '$& $$ $1 \\1\n'],
];

// What it shows, the file, oldText, and the error.
const REFUSED_EDITS = [
  ['Latin-1', Buffer.from('caf\xe9\nx=1', 'latin1'), 'x=1', /not UTF-8.*read_media_file/],
  ['UTF-16', Buffer.from('\ufeffx=1', 'utf16le'), 'x', /UTF-16.*read_media_file/],
  ['two matches', 'x=1\ny\nx=1\n', 'x=1', /lines 1\D+3/],
  ['spaces for a tab', 'all:\n\tcc a.c\n', '    cc a.c', /line 2[^]*\tcc a\.c/],
];

test('an edit changes the matched bytes and no others', async (t) => {
  const box = scratch(t);
  const { agent } = await serveMcp(box, WRITE);
  for (const [name, before, oldText, newText, after] of EDITS) {
    await t.test(name, async () => {
      box.plant({ [name]: before });
      await agent.ok('edit_file', edit(name, oldText, newText));
      assert.equal(box.read(name), after);
    });
  }
});

test('an edit that is in doubt says why, and leaves the file', async (t) => {
  const box = scratch(t);
  const { agent } = await serveMcp(box, WRITE);
  for (const [name, before, oldText, cause] of REFUSED_EDITS) {
    await t.test(name, async () => {
      box.plant({ file: before });
      await agent.refused('edit_file', edit('file', oldText, 'new'), cause);
      if (Buffer.isBuffer(before)) await agent.refused('read_file', { path: 'file' }, cause);
      assert.deepEqual(fs.readFileSync(box.path('file')), Buffer.from(before));
    });
  }
});

test('a script stays executable', async (t) => {
  const box = scratch(t, { 'run.sh': withMode(0o755, 'a') });
  const { agent } = await serveMcp(box, WRITE);
  await agent.ok('edit_file', edit('run.sh', 'a', 'b'));
  assert.deepEqual(snapshot(box.project), { 'run.sh': '100755 b' });
  await agent.write('run.sh', 'c');
  assert.deepEqual(snapshot(box.project), { 'run.sh': '100755 c' });
});

test('edits to one file that are sent at once all land', async (t) => {
  const words = Array.from({ length: 20 }, (_, number) => `<word ${number}>`);
  const box = scratch(t, { a: words.join('\n') });
  const { agent } = await serveMcp(box, WRITE);
  await Promise.all(words.map((it) => agent.ok('edit_file', edit('a', it, it.toUpperCase()))));
  assert.equal(box.read('a'), words.join('\n').toUpperCase());
});

test('line selectors give their lines, or show a valid call if they disagree', async (t) => {
  const { agent } = await serveMcp(scratch(t, { a: '1\n2\n3\n' }));
  const read = async (lines) => (await agent.ok('read_text_file', { path: 'a', ...lines })).trim();
  assert.equal(await read({ tail: 1 }), '3');
  assert.equal(await read({ head: 2 }), '1\n2');
  assert.equal(await read({ head: 50, tail: 50, offset: 1, limit: 50 }), '1\n2\n3');
  await agent.refused('read_text_file', { path: 'a', head: 1, tail: 1 }, /\{"head": \d+\}/);
});

test('a missing file does not exist, and can then be created, whatever its name', async (t) => {
  const files = { '[...slug]/a..b.ts': '1', '..hid': '2', 'mes thèses/é è.md': '3', empty: '' };
  const box = scratch(t);
  const { agent } = await serveMcp(box, WRITE);
  for (const [path, content] of Object.entries(files)) {
    await agent.refused('read_file', { path }, /does not exist/);
    await agent.write(path, content);
    assert.equal(box.read(path), content);
    assert.equal(await agent.read(path), content);
  }
});

test('a project that is given as a link has both spellings, and ~/ works', async (t) => {
  const box = scratch(t, { a: '1', '../home/link': link('../proj') });
  const dir = box.path('../home/link');
  const { agent } = await serveMcp(box, [], { dir });
  for (const path of [`${dir}/a`, box.path('a'), '~/link/a', './src/../a']) {
    assert.equal(await agent.read(path), '1');
  }
});

test('a link is followed for reading, and a write to it names its target', async (t) => {
  const box = scratch(t, { 'AGENTS.md': 'rules', 'CLAUDE.md': link('AGENTS.md') });
  const { agent } = await serveMcp(box, WRITE);
  assert.equal(await agent.read('CLAUDE.md'), 'rules');
  await agent.refused('write_file', { path: 'CLAUDE.md', content: 'x' }, /link to AGENTS\.md/);
  await agent.ok('delete_file', { path: 'CLAUDE.md' });
  assert.deepEqual(fs.readdirSync(box.project), ['AGENTS.md']);
  assert.equal(box.read('AGENTS.md'), 'rules');
});

test('a move never overwrites', async (t) => {
  const box = scratch(t, { a: '1', b: '2' });
  const { agent } = await serveMcp(box, WRITE);
  await agent.refused('move_file', { source: 'a', destination: 'b' }, /already exists/);
  assert.deepEqual([box.read('a'), box.read('b')], ['1', '2']);
});

test('a search gives file, line and text, and names a folder that it cannot read', async (t) => {
  const box = scratch(t, { 'src/a.c': '\nint total(void);\n', 'shut/b.c': 'total' });
  asOrdinaryUser(box);
  fs.chmodSync(box.path('shut'), 0);
  box.defer(() => fs.chmodSync(box.path('shut'), 0o700));
  const { agent } = await serveMcp(box);
  const text = await agent.ok('search_files_content', { query: 'total' });
  assert.match(text, /^src\/a\.c:2:int total\(void\);\nSkipped shut\b.*$/);
});

test('trees and searches pass over what .gitignore ignores, unless asked', async (t) => {
  const box = scratch(t, { '.gitignore': 'out/\n', 'out/made.c': 'total', 'kept.c': 'total' });
  const { agent } = await serveMcp(box);
  for (const [tool, params] of [
    ['directory_tree', { path: '.' }],
    ['search_files', { path: '.', pattern: '*.c' }],
    ['search_files_content', { query: 'total' }],
  ]) {
    const names = async (more) => (await agent.ok(tool, { ...params, ...more })).match(/\w+\.c\b/g);
    assert.deepEqual(await names({}), ['kept.c']);
    assert.deepEqual(await names({ include_ignored: true }), ['kept.c', 'made.c']);
  }
});

test('a tree of 50,000 files gives bounded parts that say so', async (t) => {
  const box = scratch(t, { first: 'line\n' });
  // Hard links are much quicker to make than files.
  const same = (file) => fs.linkSync(box.path('first'), file);
  box.plant(numbered(50_000, (number) => [`${number % 100}/${number}.txt`, same]));
  const { agent } = await serveMcp(box);
  for (const [tool, params] of [
    ['directory_tree', { path: '.' }],
    ['search_files', { path: '.', pattern: '*.txt' }],
    ['search_files_content', { query: 'line' }],
  ]) {
    const text = await agent.ok(tool, params);
    assert.match(text, /For the rest/);
    assert.ok(text.length < 200_000, `${tool} gave ${text.length} characters`);
  }
  assert.equal(await agent.read('99/49999.txt'), 'line\n');
});

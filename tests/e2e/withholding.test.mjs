import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { edit } from './support/agent.mjs';
import { Buyer } from './support/buyer.mjs';
import { link, snapshot, withMode } from './support/files.mjs';
import { assertFields, verifiedSession } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { BARE_TOKEN, SETTINGS, TOKEN } from './support/secrets.mjs';

const FILES = { 'app/settings.py': BARE_TOKEN, 'app/main.py': 'DEBUG = 1\n', alias: link('app') };
const WITHHELD = /app\/settings\.py is withheld.*--allow app\/settings\.py/;

const path = 'app/settings.py';
const ROUTES = [
  ['read_text_file', { path }],
  ['read_text_file', { path: 'alias/settings.py' }],
  ['read_text_file', { path, head: 1 }],
  ['read_text_file', { path, offset: 2, limit: 1 }],
  ['read_media_file', { path }],
  ['search_files_content', { path, query: 'GITHUB' }],
  ['edit_file', { ...edit(path, 'ghp', 'ghs'), dryRun: true }],
  ['edit_file', edit(path, 'ghp', 'ghs')],
  ['write_file', { path, content: 'new' }],
  ['delete_file', { path }],
];

test('a file that is nothing but a secret is withheld on every route', async (t) => {
  const box = scratch(t, FILES);
  const before = snapshot(box.project);
  const { agent, finish } = await serveMcp(box, WRITE);
  const said = [];
  for (const [tool, params] of ROUTES) said.push(await agent.refused(tool, params, WITHHELD));
  // A miss would show the nearest line.
  said.push(await agent.refused('edit_file', edit(path, 'GITHUB = "ghp_x', ''), WITHHELD));
  said.push(await agent.ok('read_multiple_files', { paths: ['app/main.py', path] }));
  assert.match(said.at(-1), /DEBUG = 1[^]*is withheld/);
  assert.deepEqual(snapshot(box.project), before);

  const { stderr } = await finish();
  assert.match(
    stderr,
    /refused read_text_file +app\/settings.py +\(holds a secret: github\S*, line 2\)/,
  );
  const session = await verifiedSession(box);
  assertFields(session.entriesOf('read')[0], { blocked: true, blockReason: 'holds a secret' });
  assert.match(session.entriesOf('read')[0].detail, /line 2/);
  assert.ok(![...said, stderr, ...session.lines].join().includes(TOKEN.slice(4, 12)));
  assert.doesNotMatch(said.join(), /line 2/);
});

test('--allow opens every one of those routes', async (t) => {
  const { agent } = await serveMcp(scratch(t, FILES), [...WRITE, '--allow', path]);
  assert.equal(await agent.read(path), BARE_TOKEN);
  for (const [tool, params] of ROUTES) await agent.ok(tool, params);
});

test('a search says the same of a withheld file, whether or not it would match', async (t) => {
  const { agent } = await serveMcp(scratch(t, FILES));
  const search = (query) => agent.ok('search_files_content', { query, is_regex: true });
  const right = await search(`DEBUG|${TOKEN.slice(0, 8)}`);
  assert.match(right, /^app\/main.py:1:DEBUG = 1\n[^]*app\/settings.py: it is withheld.*--allow/);
  assert.equal(await search('DEBUG = 1|ghp_####'), right);
});

test('a secret that is added during the session is caught, and its removal too', async (t) => {
  const box = scratch(t, { 'a.py': 'GITHUB = ""\n' });
  const { agent, relay } = await serveRelay(box);
  const search = () => agent.ok('search_files', { pattern: 'GITHUB' });
  assert.match(await search(), /a\.py/);
  await agent.read('a.py');
  for (const content of [BARE_TOKEN, Buffer.from(`\ufeff${SETTINGS}`, 'utf16le')]) {
    box.plant({ 'a.py': content });
    await agent.refused('read_file', { path: 'a.py' }, /withheld/);
    assert.equal(await search(), '[]');
  }
  box.plant({ 'a.py': 'GITHUB = None\n' });
  await agent.read('a.py');
  assert.ok(!JSON.stringify(relay.events).includes(TOKEN));
});

test('a withheld file can be moved, but not onto an allowed name', async (t) => {
  const box = scratch(t, FILES);
  const { agent } = await serveMcp(box, [...WRITE, '--allow', 'open.py,lib/settings.py']);
  await agent.refused('move_file', { source: path, destination: 'open.py' }, /not be hidden/);
  await agent.refused('move_file', { source: 'app', destination: 'lib' }, /not be hidden/);
  await agent.ok('move_file', { source: 'app/main.py', destination: 'open.py' });
  await agent.ok('move_file', { source: 'app', destination: 'src' });
  await agent.refused('read_file', { path: 'src/settings.py' }, /withheld/);
});

test('the buyer can approve an overwrite, and is shown no secret', async (t) => {
  const box = scratch(t, FILES);
  const buyer = new Buyer(box);
  const { agent, jailbox, finish } = await serveRelay(box, ['--write']);
  const harmless = agent.write('app/main.py', '');
  await buyer.approve('--folder');
  await harmless;
  const overwrite = agent.write(path, 'DEBUG = True\n');
  await jailbox.waitFor(/destroys a secret \(github\S*, line 2\)[^]*-\[github\S*\]/);
  assert.equal(box.read(path), BARE_TOKEN);
  await buyer.approve();
  await overwrite;
  assert.ok(!(await finish()).stdout.includes(TOKEN));
  assert.ok(!(await buyer.ok('diff')).includes(TOKEN));
  await buyer.ok('undo', '--yes');
  assert.equal(box.read(path), BARE_TOKEN);
});

test("a hard link is served only if its other names are in view, or are a package's", async (t) => {
  const to = (target) => (file) => fs.linkSync(box.path(target), file);
  const box = scratch(t, {
    '.env': 'PRIVATE',
    'conf/.aws/config': 'PRIVATE',
    '../diary': 'PRIVATE',
    '../store/a': 'shown',
    '../large': withMode(0o444, 'shown\n'.padEnd(4 << 20, '\n')),
    '../ledger': 'PRIVATE\n'.padEnd(4 << 20, '\n'),
    'src/own': 'shown',
    twin: 'shown',
  });
  const kept = {
    env: to('.env'),
    'notes/aws': to('conf/.aws/config'),
    diary: to('../diary'),
    ledger: to('../ledger'),
  };
  const served = {
    'other-twin': to('twin'),
    'node_modules/p/a': to('../store/a'),
    'node_modules/.pnpm/own/own': to('src/own'),
    large: to('../large'),
  };
  box.plant({ ...kept, ...served, '../stage/own': to('src/own') });
  const { agent } = await serveMcp(box, WRITE);
  const refused = (tool, params) => agent.refused(tool, params, /is a hard link.*--allow/);
  for (const path of Object.keys(kept)) {
    await refused('read_file', { path });
    await refused('edit_file', edit(path, 'PRIV', ''));
    await refused('edit_file', { ...edit(path, 'PRIV', ''), dryRun: true });
    await refused('move_file', { source: path, destination: 'vendor/p/a' });
  }
  await refused('move_file', { source: 'notes', destination: 'vendor' });
  for (const path of [...Object.keys(served), 'src/own']) {
    assert.equal(await agent.ok('read_file', { path, head: 1 }), 'shown');
  }
  const found = await agent.ok('search_files_content', { query: 'PRIVATE|shown', is_regex: true });
  assert.match(found, /twin:1:shown[^]*Skipped diary: it is a hard link/);
  assert.doesNotMatch(found, /PRIVATE/);
  const report = (await box.run(['scan'])).stdout;
  assert.match(report, /^Hidden:\n( {2}.*\n)* {2}notes\/aws +a hard link to a hidden/m);
  assert.match(report, /none with a secret/);

  box.plant({ id_rsa: to('twin') });
  await refused('read_file', { path: 'twin' });
  fs.rmSync(box.path('../diary'));
  assert.equal(await agent.read('diary'), 'PRIVATE');
  assert.equal(await (await serveMcp(box, ['--allow', 'env'])).agent.read('env'), 'PRIVATE');
});

test('a secret in UTF-32 is withheld', async (t) => {
  const wide = (text) => Buffer.from(Uint32Array.from(text, (it) => it.codePointAt(0)).buffer);
  const files = { little: wide(`\ufeffa = ${TOKEN}\n`), big: wide(`a = ${TOKEN}\n`).swap32() };
  const { agent } = await serveMcp(scratch(t, { ...files, plain: wide('a = nothing at all\n') }));
  for (const path in files) await agent.refused('read_media_file', { path }, /withheld/);
  assert.ok(!(await agent.call('read_media_file', { path: 'plain' })).failed);
});

// Stand-ins under tools.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';

import { edit } from './support/agent.mjs';
import { Buyer } from './support/buyer.mjs';
import { SEEDS, dice } from './support/dice.mjs';
import { sessions } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { SETTINGS, STAND_IN, TOKEN, outline } from './support/secrets.mjs';
import { until } from './support/wait.mjs';

const path = 'settings.py';
const PASSWORD = 'hunter2';
const FILE = `${SETTINGS}db_password = '${PASSWORD}'\r\nLAST = 1\n`;

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const logsOf = (box) => sessions(box).flatMap((session) => session.lines);

/** `files` are versions of the real file, whose hashes would let anybody check a guess. */
function assertUntold(texts, files = []) {
  const all = texts.join('\n');
  for (const secret of [TOKEN.slice(4, 14), PASSWORD, ...files.map(sha256)]) {
    assert.ok(!all.includes(secret), `${secret} is in ${all}`);
  }
}

test('the agent reads, edits, writes and moves a file, and its secrets stay', async (t) => {
  const box = scratch(t, { [path]: FILE });
  const { agent, relay, finish } = await serveRelay(box, WRITE);
  const shown = await agent.read(path);
  assert.equal(outline(shown), FILE.replace(TOKEN, '@').replace(PASSWORD, '@'));
  await agent.write(path, shown.replace('LAST = 1', 'LAST = 2'));
  await agent.ok('edit_file', edit(path, 'True', 'False'));
  await agent.ok('move_file', { source: path, destination: 'moved.py' });
  const edited = FILE.replace('LAST = 1', 'LAST = 2').replace('True', 'False');
  assert.equal(box.read('moved.py'), edited);
  assert.deepEqual((await agent.read('moved.py')).match(STAND_IN), shown.match(STAND_IN));

  const { stdout } = await finish();
  assert.match(stdout, /stand-ins in place of its secrets:\n +settings.py +github-token on line 2/);
  assert.match(logsOf(box).join('\n'), /with stand-ins: github-token, line 2, and 1 more value/);
  const buyer = new Buyer(box);
  const patch = await buyer.ok('diff');
  assert.match(outline(patch), /\+DEBUG = False\n GITHUB = "@"/);
  await buyer.ok('undo', '--yes');
  assert.equal(box.read(path), FILE);
  assertUntold([JSON.stringify(relay.events), stdout, patch, ...logsOf(box)], [FILE, edited]);
});

test('the log has the hash of what a large file shows, with a secret or without', async (t) => {
  const clean = 'x = 1\n'.repeat(100_000);
  const box = scratch(t, { clean, [path]: clean + FILE });
  const { agent, finish } = await serveMcp(box);
  const shown = [await agent.read('clean'), await agent.read(path)];
  await finish();
  assert.deepEqual(
    sessions(box)[0]
      .entriesOf('read')
      .map((entry) => entry.contentHash),
    shown.map((text) => `sha256:${sha256(text)}`),
  );
  assertUntold([shown[1], ...logsOf(box)], [clean + FILE]);
});

test('a search runs on the stand-ins, which the next session has too', async (t) => {
  const box = scratch(t, { [path]: FILE });
  const first = await serveMcp(box);
  const search = (query) => first.agent.ok('search_files_content', { query, is_regex: true });
  for (let round = 0; round < 2; ++round) {
    assert.equal(await search(`${TOKEN.slice(0, 6)}|${PASSWORD}`), await search('ghp_####'));
    assert.equal(outline(await search('GITHUB')), 'settings.py:2:GITHUB = "@"');
  }
  const shown = await first.agent.read(path);
  await first.finish();
  assert.equal(await (await serveMcp(box)).agent.read(path), shown);
  assert.notEqual(await (await serveMcp(scratch(t, { [path]: FILE }))).agent.read(path), shown);
  assert.equal(await (await serveMcp(box, ['--allow', path])).agent.read(path), FILE);
});

test('a stand-in that is moved or damaged is refused, with the cause', async (t) => {
  const box = scratch(t, { [path]: FILE });
  const { agent } = await serveMcp(box, WRITE);
  const [token] = (await agent.read(path)).match(STAND_IN);
  const foreign = /line 1 is not one of this file's/;
  await agent.refused('write_file', { path: 'copy.py', content: token }, foreign);
  await agent.refused('edit_file', edit(path, token, token.slice(0, -2)), /line 2 is damaged/);
  await agent.refused('edit_file', edit(path, 'db_password', 'name'), /line 3 .* no longer be hid/);
  const unasked = /a line on which a stand-in takes a secret's place/;
  await agent.refused('edit_file', edit(path, 'GITHUB', 'SEND'), unasked);
  await agent.refused('edit_file', edit(path, 'LAST = 1', `send("${token}")`), unasked);
  await agent.refused('write_file', { path, content: '' }, unasked);
  await agent.refused('delete_file', { path }, unasked);
  assert.equal(box.read(path), FILE);
});

test("a changed line with a stand-in needs the buyer's own yes", async (t) => {
  const box = scratch(t, { [path]: FILE });
  const buyer = new Buyer(box);
  const { agent, jailbox, finish } = await serveRelay(box, ['--write']);
  const elsewhere = agent.ok('edit_file', edit(path, 'True', 'False'));
  await jailbox.waitFor(/2 stand-ins get their values back/);
  await buyer.approve('--folder');
  await elsewhere;
  await agent.ok('edit_file', edit(path, 'False', 'True'));
  const renamed = agent.ok('edit_file', edit(path, 'GITHUB', 'FORGE'));
  await jailbox.waitFor(/changes or removes a line on which a stand-in[^]*\+FORGE = "JAILBOX_/);
  assert.equal(box.read(path), FILE);
  await buyer.approve();
  await renamed;
  assert.equal(box.read(path), FILE.replace('GITHUB', 'FORGE'));
  assertUntold([(await finish()).stdout]);
});

const SCRAPS = ['', '\n', '"', "'", '#', 'x', '\\', ' = ', 'import os\n', 'password: ', '\0'];

/** Cuts, copies or adds some text, anywhere. */
function mangled(text, { below, pick }) {
  const [at, from] = [below(text.length + 1), below(text.length + 1)];
  const added = pick([pick(SCRAPS), text.slice(from, from + below(60)), pick(text.split('\n'))]);
  return text.slice(0, at) + added + text.slice(at + pick([0, 0, 1, below(40)]));
}

test('whatever the agent writes and the buyer approves, no value is told', async (t) => {
  const box = scratch(t, { [path]: FILE });
  const buyer = new Buyer(box);
  const told = [];
  const fates = new Set();
  for (let seed = 1; seed <= Math.ceil(SEEDS / 3); ++seed) {
    const throws = dice(seed);
    const { agent, finish } = await serveRelay(box, ['--write']);
    for (let step = 0; step < 40; ++step) {
      const read = await agent.call('read_file', { path });
      told.push(read.text);
      if (read.failed || !read.text.match(STAND_IN)) {
        box.plant({ [path]: FILE });
        continue;
      }
      const before = box.read(path);
      const isPlain = step % 8 === 0;
      const content = isPlain ? `# ${step}\n${read.text}` : mangled(read.text, throws);
      const writing = agent.call('write_file', { path, content });
      let answer;
      writing.then((it) => (answer = it));
      const isAsked = async () => (await buyer.sessions())[0].pending.length > 0;
      await until(
        async () => answer || isAsked(),
        () => 'a question',
      );
      if (!answer) await buyer.approve();
      const { failed, text } = await writing;
      told.push(text);
      fates.add(failed);
      if (failed) assert.equal(box.read(path), before);
      if (isPlain) assert.equal(box.read(path), `# ${step}\n${before}`);
    }
    told.push((await finish()).stdout, await buyer.ok('diff'));
  }
  assert.equal(fates.size, 2);
  assertUntold([...told, ...logsOf(box)], [FILE]);
});

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { numbered } from './support/files.mjs';
import { onlySession, sessions, verifiedSession } from './support/log.mjs';
import { Proc, allGone } from './support/proc.mjs';
import { Relay, serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { TOKEN } from './support/secrets.mjs';
import { Terminal } from './support/terminal.mjs';
import { until } from './support/wait.mjs';

const LEAKY = `${TOKEN}\n`;
const WITHHELD = /withheld/;

const asking = (relay) => relay.args('.').filter((word) => word !== '--yes');

/** A relay session on a terminal, at the pre-scan's question. */
async function asked(t, files) {
  const box = scratch(t, files);
  const relay = await Relay.listen(box);
  const terminal = Terminal.jailbox(box, asking(relay));
  await terminal.shows(/Start the session\?/);
  return { box, relay, terminal, agent: relay.agent };
}

function assertNothingBegan(box, relay) {
  assert.deepEqual([relay.attempts, sessions(box), box.exists('.j41')], [[], [], false]);
}

test('--yes shows the report and starts, and skipped files are scanned when read', async (t) => {
  const box = scratch(t, { a: LEAKY, b: 'clean', '.env': '', 'node_modules/c': LEAKY });
  const { relay, agent, finish } = await serveRelay(box);
  const { excludedFiles } = await relay.heard('jailbox:pre_scan_done');
  assert.deepEqual(excludedFiles, []);
  assert.equal(await agent.read('b'), 'clean');
  await agent.refused('read_file', { path: 'node_modules/c' }, WITHHELD);
  const { stdout } = await finish();
  assert.match(stdout, /a +github-token on line 1\n[^]*node_modules\//);
  assert.doesNotMatch(stdout, /Start the session|Scanning for/);
  assert.ok(!stdout.includes(TOKEN));
  assert.equal(onlySession(box).entriesOf('pre_scan')[0].withheld, 1);
});

test('a confined copy reads the report, and dies with the original', async (t) => {
  const { box, terminal } = await asked(t, { a: LEAKY });
  const family = new Proc(terminal.child.pid).descendants;
  const [original, copy] = family.filter((it) => it.argv[0] === box.program);
  assert.equal(copy.filters, original.filters + 1);
  process.kill(original.pid, 'SIGKILL');
  await allGone([copy]);
});

test('with no terminal and no --yes, it stops and says so', async (t) => {
  const box = scratch(t, { a: '' });
  const relay = await Relay.listen(box);
  const jailbox = box.start(asking(relay));
  jailbox.type('yes');
  const { status, stderr } = await jailbox.exit();
  assert.match(stderr, /no terminal.*--yes/);
  assert.equal(status, 2);
  assertNothingBegan(box, relay);
});

for (const [name, keys] of Object.entries({ no: 'no\r', 'Ctrl-C': '\x03', 'Ctrl-D': '\x04' })) {
  test(`${name} aborts before anything reaches the relay`, async (t) => {
    const { box, relay, terminal } = await asked(t, { a: LEAKY });
    terminal.press(keys);
    assert.equal((await terminal.child.exit()).status, 4);
    assert.match(terminal.raw, /Aborted/);
    assertNothingBegan(box, relay);
  });
}

test('files are allowed by number or path, and only those', async (t) => {
  const kept = { 'bb {c}': LEAKY, 'sub/a': LEAKY, 'sub/.env': 'B=2' };
  const allowed = { a: LEAKY, 'b* {c}': LEAKY, '.env': 'A=1' };
  const { box, relay, terminal, agent } = await asked(t, { ...kept, ...allowed });
  const number = (name) => new RegExp(`(\\d+)  ${name} `).exec(terminal.visible)[1];
  terminal.type(`allow ${number('a')}, ${number('\\.env')}`);
  await terminal.shows(/may read \.env.*\nStart/);
  terminal.type('allow b* {c}');
  await terminal.shows(/may read b\* \{c\}/);
  assertNothingBegan(box, relay);
  terminal.type('yes');
  await relay.joinedBy(terminal.child);

  for (const [path, text] of Object.entries(allowed)) assert.equal(await agent.read(path), text);
  for (const path of Object.keys(kept)) {
    await agent.refused('read_file', { path }, /withheld|does not exist/);
  }
  assert.deepEqual((await relay.heard('jailbox:pre_scan_done')).exclusionOverrides, ['.env']);
  assert.deepEqual(onlySession(box).entries[0].allow, ['/a', '/.env', '/b\\* \\{c\\}']);
});

test('a wrong answer allows nothing, and is asked again', async (t) => {
  const { box, relay, terminal, agent } = await asked(t, { a: LEAKY, '.ssh/id': '' });
  for (const [line, reply] of [
    ['', /Type yes to start/],
    ['allow 1 9', /9 is not in the list/],
    ['allow *', /\* is not in the list/],
    ['allow a .ssh/', /\.ssh is not a file that can be allowed/],
  ]) {
    terminal.type(line);
    await terminal.shows(reply);
  }
  terminal.type('Y');
  await relay.joinedBy(terminal.child);
  await agent.refused('read_file', { path: 'a' }, WITHHELD);
  assert.deepEqual(onlySession(box).entries[0].allow, []);
});

test('a long report is cut, and list shows the rest', async (t) => {
  const { terminal } = await asked(
    t,
    numbered(25, (n) => [`f${10 + n}`, LEAKY]),
  );
  assert.match(terminal.history, /20 {2}f29 .*\n +and 5 more/);
  terminal.type('list');
  await terminal.shows(/25 {2}f34 /);
});

test("what is typed after the answer is the console's", async (t) => {
  const { box, terminal } = await asked(t, { a: '' });
  terminal.press('yes\rabort\r');
  assert.equal((await terminal.child.exit()).status, 4);
  await verifiedSession(box, 'aborted');
});

test('--resume asks nothing, and keeps an allowed file unless it is now excluded', async (t) => {
  const files = { 'a[1]': LEAKY, 'b/c': LEAKY, d: LEAKY };
  const { box, relay, terminal, agent } = await asked(t, files);
  terminal.press('allow 1 2\ryes\r');
  await relay.joinedBy(terminal.child);
  assert.equal(await agent.read('b/c'), LEAKY);
  const session = onlySession(box);
  await until(() => session.record.count === session.lines.length);
  const [supervisor] = new Proc(terminal.child.pid).descendants;
  process.kill(supervisor.pid, 'SIGKILL');
  await terminal.child.exit();

  await relay.joinedBy(box.start([...asking(relay), '--resume', '--exclude', 'b']));
  assert.equal(await agent.read('a[1]'), LEAKY);
  await agent.refused('read_file', { path: 'b/c' }, /does not exist/);
  await agent.refused('read_file', { path: 'd' }, WITHHELD);
  assert.equal(onlySession(box).id, session.id);
});

// Watching and steering sessions in the browser.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, test } from 'node:test';

import {
  askClerk,
  confirm,
  launchBrowser,
  newTab,
  openPage,
  press,
  shows,
  startWeb,
} from './support/browser.mjs';
import { Buyer } from './support/buyer.mjs';
import { assertFields, onlySession, sessions, verifiedSession } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { lines } from './support/review.mjs';
import { Scratch, scratch } from './support/scratch.mjs';
import { BARE_TOKEN, SETTINGS, TOKEN } from './support/secrets.mjs';
import { until } from './support/wait.mjs';
import { PUBLIC, World } from './support/world.mjs';

const ground = new Scratch();
let browser;
before(async () => (browser = await launchBrowser(ground)));
after(() => ground.dispose());

const region = (page, name) => page.getByRole('region', { name, exact: true });

test('the calls of a supervised session are approved and rejected', async (t) => {
  const box = scratch(t, { 'a.txt': lines(30), 'key.txt': BARE_TOKEN });
  const { page } = await openPage(box, browser);
  await shows(page.locator('main'), /No agent is at work/);
  const { agent, finish } = await serveMcp(box, ['--write']);
  const first = agent.write('a.txt', lines(30, { 15: 'fifteen' }));
  const second = agent.refused('write_file', { path: 'key.txt', content: 'x\n' }, /Not that one/);
  await until(async () => (await page.title()) === '(2) Overview · Jailbox');

  await page.getByRole('link', { name: /^Answer/ }).click();
  const [a, key] = ['a.txt', 'key.txt'].map((hasText) => page.locator('.petition', { hasText }));
  await shows(key, /destroys a secret/);
  assert.ok(!(await page.content()).includes(TOKEN));
  await press(key, 'Reject…');
  await page.getByLabel('The reason').fill('Not that one');
  await confirm(page, 'Reject');
  await second;

  await shows(a, /Show 11 unchanged lines[^]*fifteen/);
  assert.equal(box.read('a.txt'), lines(30));
  await press(a, 'Approve');
  await first;
  assert.equal(box.read('a.txt'), lines(30, { 15: 'fifteen' }));
  await until(async () => (await page.title()) === 'proj / MCP · Jailbox');

  const third = agent.write('src/deep/b.txt', 'b\n');
  await press(page, 'Approve a folder…');
  await page.getByRole('combobox').selectOption('src');
  await confirm(page, 'Approve');
  await third;
  await agent.write('src/c.txt', 'c\n');

  await finish();
  const [rejected, ...approved] = (await verifiedSession(box)).entriesOf('write');
  assert.deepEqual(
    approved.map((it) => [it.approved, it.detail]),
    Array(3).fill([true, 'answered on the web page']),
  );
  assertFields(rejected, { path: 'key.txt', blockReason: 'rejected by the buyer' });
  assert.match(rejected.detail, /answered on the web page/);
});

test('an answer counts unless its change has just moved, and then the page says so', async (t) => {
  const box = scratch(t);
  const { page } = await openPage(box, browser, { viewport: { width: 1280, height: 2000 } });
  const { agent } = await serveMcp(box, ['--write']);
  const top = agent.write('top.txt', 'x\n');
  const middle = agent.write('middle.txt', 'x\n');
  const bottom = agent.write('bottom.txt', 'x\n');
  const last = agent.write('last\nApplied: all.txt', 'x\n');
  await page.getByRole('link', { name: /^Answer/ }).click();
  const card = (hasText) => page.locator('.petition', { hasText });

  // The second click comes in the instant in which the first one's change leaves the list.
  async function approveBoth(first, second) {
    const button = card(second).getByRole('button', { name: 'Approve', exact: true });
    await button.click({ trial: true });
    await button.evaluate((it) => {
      const observer = new MutationObserver(() => (observer.disconnect(), it.click()));
      observer.observe(it.closest('.petition').parentElement, { childList: true });
    });
    await press(card(first), 'Approve');
    await card(first).waitFor({ state: 'detached' });
  }
  await card('last').waitFor();
  await approveBoth('middle.txt', 'top.txt');
  await Promise.all([top, middle]);
  await card('top.txt').waitFor({ state: 'detached' });

  await approveBoth('bottom.txt', 'last');
  await shows(page.locator('.toasts'), /An answer was ignored/);
  await bottom;
  assert.equal((await new Buyer(box).pending()).length, 1);
  await press(card('last'), 'Approve');
  await last;
  await shows(page.locator('.toasts'), /^Applied: last\\nApplied: all\.txt$/m);
});

test('a session is paused, resumed, extended and ended from the overview', async (t) => {
  const box = scratch(t, { 'a.txt': 'a\n' });
  const { agent } = await serveMcp(box, ['--max-reads', '10', '--max-duration', '1h']);
  await agent.read('a.txt');
  const { page } = await openPage(box, browser);
  const card = page.getByRole('article');
  await shows(card, /active[^]*Reads\s+1 \/ 10[^]*Time left\s+(1h|59m)[^]*seccomp/);
  await agent.read('a.txt');
  await shows(card, /2 \/ 10/);

  await press(card, 'Pause');
  await shows(card, /paused/);
  await agent.refused('read_file', { path: 'a.txt' }, /paused/);
  await press(card, 'Resume');
  await shows(card, /active/);

  for (const [reads, said] of [
    ['5', /the read limit is 10/],
    ['lots', /lots|number/],
    ['50', /The limits are now 50 reads/],
  ]) {
    await press(card, 'Extend…');
    await page.getByRole('dialog').getByLabel('Reads').fill(reads);
    await confirm(page, 'Extend');
    await shows(page.locator('.toasts .notice').last(), said);
  }
  await shows(card, /2 \/ 50/);

  await press(card, 'Abort…');
  await confirm(page, 'Abort');
  await shows(region(page, 'Recent'), /proj \/ MCP\s+aborted/);
  await verifiedSession(box, 'aborted');
});

test("a past session's record is filtered, verified and undone", async (t) => {
  const box = scratch(t, { 'a.txt': 'a\n', 'settings.py': SETTINGS, '.env': 'A=b\n' });
  const { agent, finish } = await serveMcp(box, WRITE);
  await agent.read('settings.py');
  await agent.refused('read_file', { path: '.env' }, /./);
  await agent.write('a.txt', 'changed\n');
  const { page } = await openPage(box, browser);
  await press(page, 'Accept…');
  await confirm(page, 'Accept');
  await shows(region(page, 'Recent'), /completed/);
  await finish();
  const { logFile } = onlySession(box);

  await page.getByRole('link', { name: 'History' }).click();
  await page.getByRole('link', { name: 'proj / MCP' }).click();
  const feed = region(page, 'Activity').getByRole('listitem');
  await shows(region(page, 'Stand-ins'), /settings\.py\s+.*line 2/);
  await shows(region(page, 'Signed log'), /The log verifies\./);
  await press(page, 'Changes');
  await shows(feed, /^\S+\s+ok\s+write_file\s+a\.txt\s+8 B$/);
  await press(page, 'Refused');
  await shows(feed, /^\S+\s+refused\s+read_file\s+\.env\s+hidden$/);

  await page.getByText('Show what it changed').click();
  await shows(region(page, 'a.txt'), /changed/);
  await press(page, 'Undo…');
  assert.match(await confirm(page, 'Undo'), /restore\s+a\.txt/);
  await shows(page.locator('.toasts'), /Undid 1 change/);
  assert.equal(box.read('a.txt'), 'a\n');
  const undo = sessions(box).find((it) => it.entries[0].undoes);
  assert.equal(undo.entries.at(-1).reason, 'undone from the web page');

  fs.writeFileSync(logFile, fs.readFileSync(logFile, 'utf8').replace('.env', '.vne'));
  await press(page, 'Verify again');
  await shows(region(page, 'Signed log'), /The log has been altered/);
});

test('the record of a session that replaced secrets has none of them', async (t) => {
  const box = scratch(t, { 'settings.py': SETTINGS, 'key.txt': BARE_TOKEN });
  const { agent } = await serveMcp(box, ['--write']);
  await agent.read('settings.py');
  const { page } = await openPage(box, browser, { listens: true });
  await page.getByRole('article').getByRole('link').click();
  for (const name of ['settings.py', 'key.txt']) {
    const written = agent.write(name, 'none\n');
    await press(page.locator('.petition', { hasText: name }), 'Approve');
    await written;
  }
  await page.getByText('Show what it changed').click();
  await shows(region(page, 'settings.py'), /JAILBOX_STANDIN_/);
  assert.ok(page.heard.includes('GITHUB') && !page.heard.includes(TOKEN));
});

test('a refused host is allowed from the page', async (t) => {
  const box = scratch(t);
  const world = await World.make(box);
  const script = 'while read _; do curl -sm 10 http://www.example.com/ || echo failed; done';
  const run = world.startIn(box, ['--network', 'allowlist'], script);
  run.type('');
  await run.waitFor(/^failed/);
  const { page } = await openPage(box, browser);
  await page.getByRole('article').getByRole('link').click();
  await shows(region(page, 'Hosts'), /refused\s+www\.example\.com/);
  const other = { ask: 'allow', host: 'other.example.com' };
  const { error } = await askClerk(page, 'session', onlySession(box).id, other);
  assert.match(error, /not among those that are refused/);
  await press(page, 'Allow www.example.com');
  await confirm(page, 'Allow');
  await shows(page.locator('.toasts'), /is allowed/);
  run.type('');
  await run.waitFor(new RegExp(PUBLIC));
  await shows(region(page, 'Hosts'), /reached\s+www\.example\.com:80/);
  assert.deepEqual((await new Buyer(box).sessions())[0].network.allowed, ['www.example.com']);

  await askClerk(page, 'pause', onlySession(box).id, {});
  await box.run(['resume']);
  await box.run(['allow', 'other.example.com']);
  const logged = (operation, member) =>
    onlySession(box)
      .entriesOf(operation)
      .map((it) => it[member]);
  assert.deepEqual(logged('allow', 'detail'), ['answered on the web page', undefined]);
  assert.deepEqual(logged('state', 'reason').slice(-2), [
    'by the buyer on the web page',
    'resumed by the buyer',
  ]);
});

test('a lost connection shows, and recovers', async (t) => {
  const box = scratch(t, { 'a.txt': 'a\n' });
  const [web, page] = await Promise.all([startWeb(box), newTab(box, browser)]);
  const lines = [];
  let isCut = false;
  await page.routeWebSocket(/line/, (line) =>
    isCut ? line.close() : lines.push(line, line.connectToServer()),
  );
  await page.goto(web.url);
  await shows(page.locator('main'), /No agent is at work/);

  isCut = true;
  for (const line of lines) await line.close();
  await shows(page.getByRole('alert'), /Connection lost/);
  const { agent } = await serveMcp(box);
  await agent.read('a.txt');
  isCut = false;
  await shows(page.getByRole('article'), /Reads\s+1/);
  await shows(page.getByRole('alert'), /^$/);
});

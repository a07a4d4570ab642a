// Reviewing a stage in the browser.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, test } from 'node:test';

import {
  askClerk,
  confirm,
  fileBox,
  launchBrowser,
  openReview,
  press,
  shows,
} from './support/browser.mjs';
import { numbered, snapshot } from './support/files.mjs';
import {
  applies,
  commitAll,
  git,
  inStage,
  jailbox,
  lines,
  liveAgent,
  waiting,
} from './support/review.mjs';
import { Scratch, scratch } from './support/scratch.mjs';
import { SETTINGS, TOKEN } from './support/secrets.mjs';
import { until } from './support/wait.mjs';

const ground = new Scratch();
let browser;
before(async () => (browser = await launchBrowser(ground)));
after(() => ground.dispose());

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const tick = (scope, name) => scope.getByRole('checkbox', { name }).click();
const outcome = (page) => page.locator('.outcome');
const stageKey = (page) => page.url().split('/').at(-1);

async function applyTicked(page) {
  await page.getByRole('button', { name: /^Apply/ }).click();
  return confirm(page, 'Apply');
}

test('a run is reviewed in part, applied and undone', async (t) => {
  const box = scratch(t, { 'src/a.txt': lines(60), 'src/old.txt': 'old\n', 'b.py': SETTINGS });
  commitAll(box);
  const original = snapshot(box.path('src'));
  await inStage(
    box,
    `sed -i 's/^5$/five/; s/^50$/fifty/' src/a.txt; rm src/old.txt; echo 'x = 1' >> b.py
     echo 'export A=1' > .envrc`,
  );
  const { page } = await openReview(box, browser, { listens: true });
  await until(async () => (await page.title()) === '(4) proj / default · Jailbox');
  await shows(page.locator('.file').first(), /\.envrc[^]*Flagged: runs on the host/);
  await shows(fileBox(page, 'b.py'), /JAILBOX_STANDIN_/);
  assert.ok(page.heard.includes('GITHUB') && !page.heard.includes(TOKEN));

  const a = fileBox(page, 'src/a.txt');
  await tick(a, /^Hunk 2 of 2/);
  await tick(page.getByRole('navigation', { name: 'Files' }), 'src/old.txt');
  assert.match(await applyTicked(page), /src\/a\.txt in part\s+delete\s+src\/old\.txt/);
  await shows(outcome(page), /Applied 2 changes/);
  assert.equal(box.read('src/a.txt'), lines(60, { 50: 'fifty' }));
  assert.ok(!box.exists('src/old.txt') && !box.exists('.envrc'));
  assert.equal(box.read('b.py'), SETTINGS);
  await shows(a, /Hunk 1 of 1[^]*five/);

  const [session] = applies(box);
  const details = session.entriesOf('write').map((it) => it.detail);
  assert.deepEqual(details, Array(2).fill('answered on the web page'));
  await jailbox(box, ['verify', '--session', session.id]);

  await press(outcome(page), 'Undo');
  assert.match(await confirm(page, 'Undo'), /restore\s+src\/a\.txt/);
  await shows(outcome(page), /Undid 2 changes/);
  assert.deepEqual(snapshot(box.path('src')), original);
  await shows(a, /Hunk 2 of 2/);
});

test('a tick for all passes over what is flagged, and the commits come with the last file', async (t) => {
  const box = scratch(t, { 'a.txt': 'a\n' });
  commitAll(box);
  await inStage(box, 'echo b > a.txt; git commit -qam "Say b"; echo "export A=1" > .envrc');
  const { page } = await openReview(box, browser);
  await shows(page.getByRole('region', { name: "The agent's commits" }), /1 commit[^]*Say b/);

  // The clerk holds to that too, whatever the page sends.
  const { files } = await askClerk(page, 'stage', stageKey(page), { ask: 'look' });
  const { mark } = files.find((it) => it.path === '.envrc');
  const ticks = [{ mark, own: false, shown: true }];
  const { landed, left } = await askClerk(page, 'apply', stageKey(page), { ticks });
  assert.deepEqual(landed, []);
  assert.match(left[mark], /^flagged: runs on the host/);

  await tick(page, 'All files');
  await shows(page.locator('.toasts'), /1 file needs a tick of its own/);
  await tick(fileBox(page, '.envrc'), 'The file .envrc');
  await applyTicked(page);
  await shows(page.locator('main'), /Applied 2 changes[^]*Nothing waits in this stage/);
  assert.equal(git(box, 'log', '-1', '--format=%s'), 'Say b\n');
  assert.equal(git(box, 'status', '--short'), '?? .envrc\n');
});

test('a file that changes after it was shown does not land unseen', async (t) => {
  const box = scratch(t, { 'a.txt': 'a\n', 'b.txt': 'b\n' });
  const agent = await liveAgent(box);
  await agent.does('echo harmless | tee a.txt > b.txt');
  const { page } = await openReview(box, browser);
  const a = fileBox(page, 'a.txt');
  await shows(a, /harmless/);

  // Even while the question stands.
  await tick(page, 'All files');
  await press(page, 'Apply 2…');
  await page.getByRole('dialog').waitFor();
  await agent.does('echo swapped > a.txt');
  await confirm(page, 'Apply');
  await shows(outcome(page), /Applied 1 change[^]*a\.txt waits: it has changed since/);
  assert.deepEqual([box.read('a.txt'), box.read('b.txt')], ['a\n', 'harmless\n']);
  await shows(a, /has changed since it was shown[^]*harmless/);
  assert.ok(await a.getByRole('checkbox', { name: 'The file a.txt' }).isDisabled());

  await press(a, 'Show the new version');
  await shows(a, /swapped/);
  await agent.does('echo third > a.txt; echo new > c.txt');
  await shows(page.locator('main'), /1 file changed after being shown[^]*c\.txt/);
  await press(page, 'Show the new versions');
  await shows(a, /third/);
  await tick(a, 'The file a.txt');
  await applyTicked(page);
  await until(() => box.read('a.txt') === 'third\n');
  await agent.end();
});

test('news that comes between a press and its release does not take the click', async (t) => {
  const box = scratch(t, { 'a.txt': 'a\n' });
  const agent = await liveAgent(box);
  await agent.does('echo b > a.txt');
  const { page } = await openReview(box, browser);
  let deliver;
  await page.routeWebSocket(/line/, (line) =>
    line.connectToServer().onMessage((answer) => {
      if (deliver || !answer.includes('late.txt')) line.send(answer);
      else deliver = () => line.send(answer);
    }),
  );
  await page.clock.install({ time: 0 });
  await page.reload();
  const tree = page.getByRole('navigation', { name: 'Files' });
  await tree.getByRole('checkbox', { name: 'a.txt' }).hover();
  await agent.does('echo c > late.txt');
  await until(() => deliver);

  // However slow this machine is, the page sees a quick click.
  await page.clock.pauseAt(3600_000);
  await page.mouse.down();
  deliver();
  await tree.innerText();
  await page.mouse.up();
  await page.clock.resume();
  await shows(tree, /late\.txt/);
  assert.ok(await tree.getByRole('checkbox', { name: 'a.txt' }).isChecked());
  await agent.end();
});

test('a conflict shows both sides, and each is settled by itself', async (t) => {
  const box = scratch(t, { 'a.txt': lines(40) });
  await inStage(box, `sed -i 's/^5$/agent 5/; s/^20$/agent 20/; s/^35$/agent 35/' a.txt`);
  box.plant({ 'a.txt': lines(40, { 5: 'mine 5', 20: 'mine 20' }) });
  const { page } = await openReview(box, browser);
  const a = fileBox(page, 'a.txt');
  await shows(a, /Conflict[^]*Yours\s+5\s+mine 5\s+The agent's\s+5\s+agent 5/);

  await tick(a, 'The file a.txt');
  await a.getByRole('radio', { name: 'Both, with markers' }).last().check();
  await applyTicked(page);
  await shows(outcome(page), /Applied 1 change/);
  const both = "<<<<<<< yours\nmine 20\n=======\nagent 20\n>>>>>>> the agent's";
  assert.equal(box.read('a.txt'), lines(40, { 5: 'mine 5', 20: both, 35: 'agent 35' }));
});

test('the keyboard alone reviews, applies and discards', async (t) => {
  const box = scratch(t, { 'a.txt': lines(40), 'b.txt': 'b\n' });
  await inStage(box, `sed -i 's/^5$/five/; s/^30$/thirty/' a.txt; echo x > b.txt; echo y > c.txt`);
  const { page } = await openReview(box, browser);
  async function type(key, focused) {
    await page.keyboard.press(key);
    const label = () =>
      page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.innerText);
    if (focused)
      await until(
        async () => focused.test(await label()),
        () => `${focused} after ${key}`,
      );
  }
  await shows(fileBox(page, 'a.txt'), /thirty/);
  await type('j', /^Hunk 1 of 2/);
  await type('j', /^Hunk 2 of 2/);
  await type('x');
  await type('a', /^Apply$/);
  await type('Enter');
  await shows(outcome(page), /Applied 1 change/);
  assert.equal(box.read('a.txt'), lines(40, { 30: 'thirty' }));

  await shows(fileBox(page, 'a.txt'), /Hunk 1 of 1/);
  await type('n', /^The file a\.txt/);
  await type('n', /^The file b\.txt/);
  await type('f');
  await type('d', /^Cancel$/);
  await type('Tab', /^Discard$/);
  await type('Enter');
  await shows(outcome(page), /Discarded 1 change/);
  assert.deepEqual(Object.keys(await waiting(box)), ['a.txt', 'c.txt']);

  await press(page, 'Discard all…');
  await confirm(page, 'Discard all');
  await shows(page.locator('main'), /This stage is gone/);
  assert.equal((await jailbox(box, ['stages', '--json'])).stdout, '[]\n');

  await inStage(box, 'echo z > d.txt');
  await shows(page.locator('.file .path'), /^d\.txt$/);
});

test('ticked hunks are discarded, and the rest of their file stays', async (t) => {
  const box = scratch(t, { 'a.txt': lines(60), 'b.txt': lines(30), 'c.txt': 'c\n' });
  commitAll(box);
  const agent = await liveAgent(box);
  await agent.does(`sed -i 's/^5$/five/; s/^25$/many/; s/^50$/fifty/' a.txt b.txt; chmod +x b.txt
    echo d > c.txt; git commit -qam Words`);
  const { page } = await openReview(box, browser, { viewport: { width: 1280, height: 2400 } });
  const [a, b] = ['a.txt', 'b.txt'].map((name) => fileBox(page, name));
  await tick(a, /^Hunk 2 of 3/);
  await tick(b, /^Hunk 1 of 2/);
  await tick(b, 'The change of mode');
  await tick(page, 'The file c.txt');
  await press(page, 'Discard 3…');
  assert.match(await confirm(page, 'Discard'), /a\.txt in part[^]*b\.txt in part[^]*c\.txt\n/);
  await shows(outcome(page), /Discarded 3 changes/);
  const [, kept] = /files are in (\S+)/.exec(await outcome(page).innerText());
  assert.match(fs.readFileSync(`${kept}/a.txt`, 'utf8'), /five[^]*many[^]*fifty/);
  await shows(page.locator('.commits'), /a\.txt: you have discarded this change/);
  await agent.does('grep -q five a.txt && ! grep -q many a.txt && test ! -x b.txt || exit 1');

  // Neither a file that is being written nor one that has changed since loses a hunk.
  await shows(a, /Hunk 2 of 2/);
  await agent.does('exec 3>> a.txt');
  await tick(a, /^Hunk 1 of 2/);
  await press(page, 'Discard 1…');
  await confirm(page, 'Discard');
  await shows(page.locator('.toasts'), /the agent is writing a\.txt, so it stays/);
  await press(page, 'Discard 1…');
  await agent.does('echo 61 >&3; exec 3>&-');
  await confirm(page, 'Discard');
  await shows(outcome(page), /a\.txt stays: it has changed since/);

  // All of a stage that was in use is less than all of one that is not.
  await press(page, 'Show the new versions');
  await press(page, 'Discard all…');
  await agent.end();
  await confirm(page, 'Discard all');
  await shows(page.locator('.toasts'), /the stage has changed since you saw it/);

  // The buyer's own edit, further up, must not enter the stage or shift the hunk.
  box.plant({ 'a.txt': `mine\n${lines(60)}` });
  await page.reload();
  await shows(a, /merged with your edits/);
  await tick(a, /^Hunk 2 of 3/);
  await press(page, 'Discard 1…');
  await confirm(page, 'Discard');
  await shows(outcome(page), /Discarded 1 change/);
  // What is left of the file lands only once it has been shown, which the page may not have done.
  await page.close();
  await jailbox(box, ['diff']);
  await jailbox(box, ['apply', '--yes'], { status: 1 });
  assert.equal(box.read('a.txt'), `mine\n${lines(61, { 5: 'five' })}`);
  assert.deepEqual([box.read('b.txt'), box.read('c.txt')], [lines(30, { 25: 'many' }), 'c\n']);
  assert.equal(git(box, 'log', '--format=%s'), 'First\n');
});

test('each commit shows its own diff, and no secret that it replaces', async (t) => {
  const box = scratch(t, { 'a.txt': lines(20), 'b.py': SETTINGS });
  commitAll(box);
  await inStage(
    box,
    `sed -i s/^9$/passing/ a.txt; git commit -qam One
     sed -i s/passing/nine/ a.txt; echo 'DEBUG = False' > b.py; git commit -qam Two`,
  );
  const { page } = await openReview(box, browser, { listens: true });
  const open = async (hasText) => {
    const commit = page.locator('.commits li', { has: page.locator('summary', { hasText }) });
    await commit.locator('summary').click();
    return commit;
  };
  const two = await open('Two');
  await shows(two.locator('.code.removed, .code.added'), /^passing\nnine$/);
  await shows(two, /b\.py\s+This is not shown: it may hold a secret/);
  await shows((await open('One')).locator('.code.removed, .code.added'), /^9\npassing$/);
  assert.ok(!page.heard.includes(TOKEN));
});

test('a diff has colours, changed words, context and two layouts; an image is shown', async (t) => {
  const source = lines(100, { 50: 'return total(price, "net") # cart' });
  const box = scratch(t, { 'a.py': source, 'crlf.txt': 'a\r\nb\r\n' });
  await inStage(
    box,
    `sed -i s/price/amount/ a.py; sed -i s/b/c/ crlf.txt; echo ${PIXEL} | base64 -d > dot.png`,
  );
  const { page } = await openReview(box, browser);
  const a = fileBox(page, 'a.py');
  await shows(a.locator('.added .keyword'), /^return$/);
  await shows(a.locator('mark'), /^price\namount$/);
  assert.equal(await a.locator('.row').count(), 8);
  await press(a, 'Show 20 more lines above');
  await press(a, 'Show 26 unchanged lines');
  await shows(a.locator('.row').first(), /^1\s+1\s+1$/);

  await press(page, 'Side by side');
  await shows(
    a.locator('.row[data-edit]'),
    /^50\s+return total\(price.*\s+50\s+return total\(amount/,
  );
  await page.setViewportSize({ width: 380, height: 700 });
  await until(async () => (await a.locator('.row[data-edit]').count()) === 2);
  const overflows = () =>
    [...document.querySelectorAll('html, main, .scroller')].some(
      (it) => it.scrollWidth > it.clientWidth,
    );
  assert.equal(await page.evaluate(overflows), false);

  await shows(fileBox(page, 'crlf.txt'), /end in CRLF[^\\]*$/);
  await fileBox(page, 'dot.png').scrollIntoViewIfNeeded();
  await shows(fileBox(page, 'dot.png'), /After 1 × 1/);
});

test('of a large review, only what is near the screen is drawn, and all can be reached', async (t) => {
  const box = scratch(
    t,
    numbered(300, (i) => [`src/${i % 10}/${i}.txt`, 'a\n']),
  );
  await inStage(box, 'for f in src/*/*; do echo b >> $f; done; seq 20000 > top.txt');
  const { page } = await openReview(box, browser);
  await page.getByRole('searchbox').fill('top');
  await page.getByRole('button', { name: 'top.txt', exact: false }).first().click();
  await shows(fileBox(page, 'top.txt'), /^1$/m);
  await until(async () => {
    await page.locator('.scroller').evaluate((it) => it.scrollTo(0, it.scrollHeight));
    return (await page.getByText('20000', { exact: true }).count()) > 0;
  });
  assert.ok((await page.locator('.row').count()) < 1000);

  await page.getByRole('searchbox').fill('');
  await tick(page, 'All in src/0/');
  assert.match(await applyTicked(page), /not looked at \d+ of these/);
  await shows(outcome(page), /Applied 30 changes/);
  assert.deepEqual([box.read('src/0/290.txt'), box.read('src/4/4.txt')], ['a\nb\n', 'a\n']);
});

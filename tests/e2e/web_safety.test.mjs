// Who can reach the page, and what an agent's text can do in it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { after, before, test } from 'node:test';

import {
  askClerk,
  fileBox,
  launchBrowser,
  newTab,
  openPage,
  openReview,
  press,
  shows,
  startWeb,
} from './support/browser.mjs';
import { Buyer } from './support/buyer.mjs';
import { withMode } from './support/files.mjs';
import { onlySession } from './support/log.mjs';
import { serveMcp } from './support/mcp.mjs';
import { Proc, allGone } from './support/proc.mjs';
import { inStage, jailbox } from './support/review.mjs';
import { runIn } from './support/run.mjs';
import { Scratch, scratch } from './support/scratch.mjs';
import { NOBODY, isRoot } from './support/users.mjs';
import { until } from './support/wait.mjs';

const ground = new Scratch();
let browser;
before(async () => (browser = await launchBrowser(ground)));
after(() => ground.dispose());

const UPGRADE = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': Buffer.alloc(16).toString('base64'),
};

/** With the page's own Host and Origin, unless `headers` has others. */
function request(url, method, path, headers = {}) {
  const { host, origin, port } = new URL(url);
  const all = Object.entries({ host, origin, ...headers }).filter(([, value]) => value);
  return new Promise((resolve, reject) => {
    const options = { host: '127.0.0.1', port, method, path, headers: Object.fromEntries(all) };
    const sent = http.request({ ...options, agent: false }, async (response) => {
      const body = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, headers: response.headers, body });
    });
    sent.on('upgrade', (response, socket) => resolve({ status: response.statusCode, socket }));
    sent.on('error', reject).end();
  });
}

const signIn = (url, headers) =>
  request(url, 'POST', '/sign-in', { authorization: new URL(url).hash.slice(1), ...headers });

/** A server on loopback that answers with `html`, and keeps the requests that it gets. */
async function otherSite(box, html) {
  const requests = [];
  const server = http.createServer((asked, response) => {
    requests.push(asked);
    response.setHeader('content-type', 'text/html').end(html);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.defer(() => server.close().closeAllConnections());
  return { port: server.address().port, requests };
}

test('a link signs in once, and only with the right Host and Origin', async (t) => {
  const web = await startWeb(scratch(t));
  const { url } = web;
  const { hostname, port } = new URL(url);
  assert.match(url, /^http:\/\/[0-9a-f]{16}\.localhost:\d+\/#[0-9a-f]{32}$/);

  for (const host of [`localhost:${port}`, `127.0.0.1:${port}`, `${hostname}:1`, hostname]) {
    const answer = await signIn(url, { host });
    assert.equal(answer.status, 421);
    assert.ok(!JSON.stringify(answer).includes(hostname), 'the name is not given away');
  }
  for (const origin of ['', 'null', `http://${hostname}:1`, `https://${hostname}:${port}`]) {
    assert.equal((await signIn(url, { origin })).status, 403);
  }
  assert.equal((await signIn(url, { authorization: '0'.repeat(32) })).status, 403);
  const { status, body: key, headers } = await signIn(url);
  assert.equal(status, 200);
  assert.equal(headers['set-cookie'], undefined);
  assert.match(headers['content-security-policy'], /default-src 'none'.*frame-ancestors 'none'/);
  assert.equal((await signIn(url)).status, 403);
  assert.equal((await signIn(await web.anotherLink())).body, key);

  async function call(path, more) {
    const answer = await request(url, 'GET', path, {
      ...UPGRADE,
      'sec-websocket-protocol': key,
      ...more,
    });
    answer.socket?.destroy();
    return answer.status;
  }
  assert.equal(await call('/line/survey/'), 101);
  assert.equal(await call('/line/survey/', { 'sec-websocket-protocol': '0'.repeat(64) }), 403);
  assert.equal(await call('/line/survey/', { 'sec-websocket-protocol': '' }), 403);
  assert.equal(await call('/line/survey/', { origin: `http://${hostname}:1` }), 403);
  assert.equal(await call('/line/survey/', { origin: '' }), 403);
  assert.equal(await call('/line/exec/'), 403);
  assert.equal((await request(url, 'GET', '/../../etc/passwd')).status, 404);
});

test('a link is spent even if the browser that opens it has signed in before', async (t) => {
  const box = scratch(t);
  const { web, page } = await openPage(box, browser);
  await shows(page.locator('main'), /No agent is at work/);
  for (const tab of [page, await page.context().newPage()]) {
    const link = await web.anotherLink();
    await Promise.all([tab.waitForResponse(/sign-in/), tab.goto(link)]);
    await shows(tab.locator('main'), /No agent is at work/);
    assert.equal((await signIn(link)).status, 403);
  }
});

test("another user's program cannot use the link", { skip: !isRoot && 'needs root' }, async (t) => {
  const box = scratch(t);
  const { url } = await startWeb(box);
  const { origin, hash } = new URL(url);
  const words = [
    '-q',
    '-sX',
    'POST',
    '-H',
    `Origin: ${origin}`,
    '-H',
    `Authorization: ${hash.slice(1)}`,
  ];
  const curl = (user) =>
    box.spawn('curl', [...words, `${origin}/sign-in`], { cwd: '/', ...user }).exit();
  assert.match((await curl({ uid: NOBODY, gid: NOBODY })).stdout, /does not run as the user/);
  assert.match((await curl({})).stdout, /^[0-9a-f]{64}$/);
});

test('a page on another port can neither read nor approve, even with the name and the key', async (t) => {
  const box = scratch(t);
  const { agent } = await serveMcp(box, ['--write']);
  const written = agent.write('a.txt', 'a\n');
  const [{ id: change }] = await new Buyer(box).pending();
  const { web, page } = await openPage(box, browser);
  await page.getByRole('link', { name: /^Answer/ }).waitFor();
  const { host, hostname } = new URL(web.url);
  const given = { host, change, session: onlySession(box).id };
  given.key = await page.evaluate(() => localStorage.getItem('key'));
  const approve = ({ host, key, session, change }) =>
    new Promise((resolve) => {
      const socket = new WebSocket(`ws://${host}/line/session/${session}`, key);
      socket.onopen = () => socket.send(JSON.stringify({ ask: 'approve', id: change }));
      socket.onmessage = async ({ data }) => resolve(await data.text());
      socket.onerror = () => resolve('refused');
    });

  const site = await otherSite(box, `<iframe src="http://${host}/"></iframe>`);
  const foreign = await page.context().newPage();
  await foreign.goto(`http://${hostname}:${site.port}/`);
  assert.equal(await foreign.evaluate(() => localStorage.length + document.cookie), '0');
  assert.equal(site.requests[0].headers.cookie, undefined);
  assert.equal(await foreign.evaluate(approve, given), 'refused');
  const read = (url) =>
    fetch(url).then(
      (it) => it.text(),
      () => 'refused',
    );
  assert.equal(await foreign.evaluate(read, `http://${host}/main.js`), 'refused');
  assert.match(foreign.frames()[1].url(), /^chrome-error:/);
  assert.ok(!box.exists('a.txt'));

  // The page itself can, but no more than its clerks offer.
  const more = await askClerk(page, 'session', given.session, { ask: 'exec' });
  assert.match(more.error, /no such question/);
  assert.match((await askClerk(page, 'log', '../../config')).error, /no such session/);
  assert.match(await page.evaluate(approve, given), /Applied: a\.txt/);
  await written;

  const stranger = await newTab(box, browser);
  await stranger.goto(web.url);
  await shows(stranger.locator('main'), /This link has been used already/);
});

test('hostile names and contents stay text', async (t) => {
  const box = scratch(t);
  const site = await otherSite(box, '');
  const trap = `http://localhost:${site.port}/`;
  const markup = `<img src=${trap} onerror=alert(1)><script>alert(2)</script>`;
  box.plant({
    'given.html': `${markup}\n`,
    'given.js': 'if (admin) { /* \u202e } \u2066 */ pay\u200b(); }\n\x1b[2J\n',
    'given.svg': `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="7" onload="alert(3)">
      <script>alert(4)</script><image href="${trap}"/></svg>\n`,
  });
  await inStage(
    box,
    `for f in given.*; do cp $f new.\${f#*.}; done
     printf 'caf\\351\\n' > '<b onclick=alert(5)>'; echo 1 > "$(printf 'a\\342\\200\\256txt.sh')"
     echo 2 > "$(printf 'two\\nlines')"; echo 3 > "$(printf 'odd\\377')"; echo 4 > 'odd\\xff'
     printf '\\tindented\\n' > "$(printf 'tab\\t  name')"
     printf 'ok%3000shidden\\n' '' > wide.txt`,
  );
  const { page } = await openReview(box, browser, { viewport: { width: 1280, height: 3000 } });
  const alerts = [];
  page.on('dialog', (dialog) => alerts.push(dialog.message()) && dialog.dismiss());

  assert.equal(await fileBox(page, 'new.html').locator('.code').textContent(), markup);
  const spelled = (name) => fileBox(page, name).locator('.spelled');
  await shows(spelled('new.js'), /\\u\{202e\}\n\\u\{2066\}\n\\u\{200b\}\n\\x1b$/);
  await shows(spelled('<b onclick=alert(5)>'), /^\\xe9$/);
  await shows(spelled('a\\u{202e}txt.sh'), /\\u\{202e\}/);
  await shows(spelled('two\\nlines'), /^\\n$/);
  await shows(fileBox(page, 'odd\\xff').locator('.code'), /^(3\n4|4\n3)$/);
  const tabbed = fileBox(page, 'tab\\t name');
  await shows(tabbed.locator('.path, .code'), /^tab\\t {2}name\n\tindented$/);
  await shows(fileBox(page, 'new.svg'), /After 9 × 7/);
  await press(fileBox(page, 'wide.txt'), '1,008 more characters');
  await shows(fileBox(page, 'wide.txt'), /hidden/);
  assert.doesNotMatch(await page.content(), /[\u202e\u2066\u200b\x1b]/);
  assert.equal(await page.locator('main script, main b, main img:not([src^="data:"])').count(), 0);

  // Were a string ever taken for markup, the browser would refuse it.
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = '<p>')),
    /TrustedHTML/,
  );
  assert.deepEqual([alerts, site.requests], [[], []]);
});

test('the helper has no files and no network, the clerks are confined, and all end together', async (t) => {
  const box = scratch(t, { 'a.txt': 'a\n' });
  await inStage(box, 'echo b > a.txt');
  const { web, page } = await openReview(box, browser);
  await shows(fileBox(page, 'a.txt'), /Hunk/);
  const own = new Proc(web.pid);
  const helper = own.descendants.find((it) => it.argv[0] === 'jailbox-web');
  for (const it of [own, helper]) assert.ok(it.filters > new Proc(process.pid).filters);
  assert.notEqual(helper.namespace('net'), own.namespace('net'));
  assert.ok(
    fs.existsSync(helper.path('root/bin')) && !fs.existsSync(helper.path(`root${box.root}`)),
  );
  const clerks = () => own.descendants.filter((it) => it.alive && it.argv[1] === '--clerk');
  await until(() => clerks().length >= 2 && clerks().every((it) => it.filters > own.filters));

  const all = own.descendants;
  web.pressCtrlC();
  assert.equal((await web.exit()).status, 0);
  await allGone(all);
  await shows(page.getByRole('alert'), /Connection lost/);
});

test('it listens on loopback alone, and --host-port refuses its port', async (t) => {
  const box = scratch(t);
  for (const address of ['0.0.0.0:0', '192.0.2.1:0', '127.0.0.1', '127.0.0.1:65536', '']) {
    const { stderr } = await jailbox(box, ['web', '--json', '--listen', address], { status: 2 });
    assert.match(stderr, /--listen/);
  }
  const web = await startWeb(box, ['--listen', '127.0.0.1:0']);
  const { port } = new URL(web.url);
  const again = await jailbox(box, ['web', '--json', '--listen', `127.0.0.1:${port}`], {
    status: 1,
  });
  assert.match(again.stderr, /is in use/);
  // A browser would try this address first.
  const [error] = await once(net.createServer().listen(port, '::1'), 'error');
  assert.match(error.code, /EADDRINUSE|EADDRNOTAVAIL|EAFNOSUPPORT/);

  // Neither silence nor nonsense keeps the page out.
  const idle = Array.from({ length: 200 }, () =>
    net.connect(port, '127.0.0.1').on('error', () => {}),
  );
  await Promise.all(idle.map((it) => once(it, 'connect')));
  idle.at(-1).write(`GET /${'a'.repeat(100_000)}`);
  idle.at(-2).write('\0\xff\r\n\r\n');
  assert.equal((await signIn(web.url)).status, 200);
  for (const socket of idle) socket.destroy();

  const refused = await runIn(box, ['--host-port', port], 'true');
  assert.notEqual(refused.status, 0);
  assert.match(refused.stderr, /is that of jailbox web/);
  await web.kill('SIGTERM');
  assert.equal((await runIn(box, ['--host-port', port], 'true')).status, 0);
});

test("it opens the user's browser, but none from a project", async (t) => {
  const opener = (name) => withMode(0o755, `#!/bin/sh\necho ${name} "$1" > "$HOME/opened"\n`);
  const box = scratch(t, { 'bin/xdg-open': opener('planted'), '../bin/xdg-open': opener('own') });
  await inStage(box, 'true');
  const PATH = `${box.path('bin')}:${box.path('../bin')}:${box.env.PATH}`;

  const plain = box.start(['web'], { env: { PATH } });
  await plain.waitFor(/^Open this in a browser:\n {2}http:/);
  assert.ok(!box.exists('../home/opened'));

  const desktop = box.start(['web'], { env: { PATH, DISPLAY: 'none' } });
  const [link] = await desktop.waitFor(/http:\S+/);
  await until(() => box.exists('../home/opened') && box.read('../home/opened'));
  assert.equal(box.read('../home/opened'), `own ${link}\n`);
});

// Every packet here stays in network namespaces that the test made; see support/world.mjs.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, beforeEach, test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { FalseClock } from './support/clock.mjs';
import { link } from './support/files.mjs';
import { onHost, repository } from './support/git.mjs';
import { assertFields, onlySession, sha256, verifiedSession } from './support/log.mjs';
import { Proc, allGone } from './support/proc.mjs';
import { Scratch, scratch } from './support/scratch.mjs';
import { API, KEY, STAND_IN, Shop } from './support/shop.mjs';
import { NODE, PUBLIC, WITH_NODE } from './support/world.mjs';

const SHOP = ['--credential', 'shop'];
const SEEN = `<${STAND_IN}>`;
const FUNCTIONS = `get() { curl -sS -H "Authorization: Bearer $SHOP_TOKEN" "$@"; }
  code() { get -o /dev/null -w '%{http_code} ' --path-as-is "$@"; }\n`;

const ground = new Scratch();
let shop;
before(async () => (shop = await Shop.open(ground)));
beforeEach(() => (shop.accept(KEY), shop.takeRequests()));
after(() => ground.dispose());

const customer = (t, ...settings) => shop.introduceTo(scratch(t), ...settings);
const proxyOf = ({ pid }) =>
  new Proc(pid).descendants.find(({ argv }) => argv[0] === 'jailbox-proxy');
const arrivals = async () =>
  (await shop.takeRequests()).map(({ method, url, headers }) =>
    [method, headers.host + url, headers.authorization ?? []].flat().join(' '),
  );

/** A script that must succeed, and show the key neither to the user nor to the state directory. */
async function inside(box, flags, script) {
  const result = await shop.world.runIn(box, flags, FUNCTIONS + script);
  assert.equal(result.status, 0, result.stdout + result.stderr);
  const stored = onHost(box, `grep -rlF '${KEY}' "$XDG_STATE_HOME" . || true`);
  assert.deepEqual([stored, (result.stdout + result.stderr).includes(KEY)], ['', false]);
  return result;
}

test('the server gets the key, and the sandbox the stand-in however it is echoed', async (t) => {
  const box = customer(t);
  const paths = ['sized', 'split', 'packed?with=gzip', 'packed?with=deflate'];
  const urls = paths.map((it) => `'${API}/${it}'`).join(' ');
  const direct = `${FUNCTIONS} get --compressed --cacert ${shop.root} ${urls}`;
  assert.equal((await shop.world.run(box, ['sh', '-c', direct])).stdout, `<${KEY}>\n`.repeat(4));
  await shop.takeRequests();

  const script = `get --compressed -w '%{num_connects}\n' ${urls}; get -i ${API}/echo; get -I ${API}/echo
    echo old; get --http1.0 ${API}/split
    get '${API}/packed?with=br'; get ${API}/encoded | base64 -d | tr -cd '[:print:]'; echo
    curl -sS -u "me:$SHOP_TOKEN" ${API}/sized | tr -d '<>' | base64 -d; echo
    env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /run/jailbox/*.pem 2>&1; true`;
  const { stdout, stderr } = await inside(box, [...SHOP, '--network', 'allowlist'], script);
  assert.ok(stdout.startsWith(`${SEEN}\n1\n` + `${SEEN}\n0\n`.repeat(3)), stdout);
  const head = new RegExp(`200 Saw ${STAND_IN}\r\nX-Seen: ${STAND_IN}\r\n`, 'g');
  assert.equal(stdout.match(head).length, 2);
  assert.ok(stdout.includes(`old\n${SEEN}\n`));
  assert.match(stdout, /^jailbox: the server used a compression that was not offered/m);
  assert.match(stdout, /^x:.?ailbox_credential_sho/m);
  assert.match(stdout, new RegExp(`^me:${STAND_IN}$`, 'm'));
  assert.match(stderr, /Key +shop: a stand-in in SHOP_TOKEN; .* only to api\.shop\.example:443$/m);

  const sent = (await shop.takeRequests()).map(({ headers }) => headers.authorization);
  assert.deepEqual(sent, [...Array(9).fill(`Bearer ${KEY}`), `Basic ${btoa(`me:${KEY}`)}`]);

  const session = await verifiedSession(box);
  assert.deepEqual(session.entries[0].channels, ['credential shop']);
  assert.equal(session.entriesOf('request').length, 10);
  assertFields(session.entriesOf('request')[2], {
    method: 'GET',
    host: 'api.shop.example',
    port: 443,
    path: '/packed',
    status: 200,
    credential: 'shop',
    blocked: false,
  });
  assert.doesNotMatch(session.lines.join(), /with=|Bearer/);
  const table = (await box.run(['log'])).stdout;
  assert.match(
    table,
    /request +ok +HEAD api\.shop\.example\/echo -> 200, for the credential shop$/m,
  );
});

test("Node's fetch and a WebSocket client stream, and never see the key", async (t) => {
  const box = customer(t);
  const ws = fileURLToPath(new URL('../node_modules/ws', import.meta.url));
  fs.cpSync(ws, box.path('node_modules/ws'), { recursive: true });
  box.plant({
    'client.mjs': `import WebSocket from 'ws';
      const headers = { Authorization: 'Bearer ' + process.env.SHOP_TOKEN };
      const events = (await fetch('${API}/events', { headers })).body.getReader();
      const next = async () => Buffer.from((await events.read()).value).toString();
      const seen = [await next()];
      await fetch('${API}/release');
      seen.push(await next());

      const socket = new WebSocket('wss://api.shop.example/socket', { headers });
      socket.on('open', () => socket.send('x'.repeat(300000)));
      socket.on('message', (it) => seen.push(String(it).replace(/^x{300000}/, 'all')));
      socket.on('ping', (it) => seen.push('ping' + it));
      socket.on('close', (code, why) => console.log(JSON.stringify([...seen, code + why])));`,
  });
  const { stdout } = await inside(box, [...SHOP, ...WITH_NODE], `${NODE} client.mjs`);
  const frames = ['', '', 'ping', 'all', '1000'].map((it) => it + SEEN);
  assert.deepEqual(JSON.parse(stdout), [`data: ${STAND_IN}\n\n`, 'data: last\n\n', ...frames]);
  assert.deepEqual(await arrivals(), [
    `GET api.shop.example/events Bearer ${KEY}`,
    'GET api.shop.example/release',
    `GET api.shop.example/socket Bearer ${KEY}`,
  ]);
  assertFields(onlySession(box).entriesOf('request')[2], { path: '/socket', status: 101 });
});

test('Python uses a built-in service, and still has the roots of the system', async (t) => {
  const box = customer(t);
  box.plant({
    '../key': `\ufeff${KEY}\r\n`,
    'client.py': `import os, ssl, urllib.request as web
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
print(context.cert_store_stats()["x509_ca"] > 50)
headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}
request = web.Request("https://api.anthropic.com/v1/sized", b"{}", headers)
print(web.urlopen(request, context=context).read().decode(), end="")`,
  });
  const flags = ['--credential', `anthropic=file:${box.path('../key')}`];
  const { stdout } = await inside(box, flags, '/usr/bin/python3 client.py');
  assert.equal(stdout, 'True\n<sk-ant-jailbox_credential_anthropic>\n');
  assert.equal((await shop.takeRequests())[0].headers['x-api-key'], KEY);
});

test('git pushes over HTTPS with no setup, and no token can be made', async (t) => {
  const box = shop.introduceTo(repository(t), '[workspaces.w]\ncredentials = ["github"]');
  box.env.GITHUB_TOKEN = KEY;
  // It is larger than git's buffer, and so goes in chunks.
  const script = `set -e; head -c 3000000 /dev/urandom > big; git add big; git commit -qm big
    git push -q https://github.com/shop.git HEAD:refs/heads/pushed; git rev-parse HEAD
    SHOP_TOKEN=$GH_TOKEN
    for path in user/repos user/keys USER//keys/ user/ssh_signing_keys /x/user/keys x/%2e%2e/app/installations/1/access_tokens; do
      code -d {} https://api.github.com/$path
    done`;
  const { stdout } = await inside(box, ['--write', '--workspace', 'w'], script);
  const pushed = onHost(box, `git -C ${shop.folder}/shop.git rev-parse pushed`);
  assert.equal(stdout, `${pushed}200 ${'403 '.repeat(5)}`);
  const toApi = (await arrivals()).filter((it) => it.includes('api.github.com'));
  assert.deepEqual(toApi, [`POST api.github.com/user/repos Bearer ${KEY}`]);
});

test("GitLab's routes for tokens are refused, and files that are named like them are not", async (t) => {
  const box = customer(t, '[credentials.gitlab]\nhosts = ["api.shop.example"]\nenv = "SHOP_TOKEN"');
  const files = ['ci%2Ftriggers.yml', 'a%2Faccess_tokens%2Fb', 'a%2Frunners%2Freset_a_token.rb'];
  const allowed = files.map((file) => `projects/1/repository/files/${file}`);
  const refused = `projects/a%2Fb/triggers projects/1%2Ftriggers.json groups/1/deploy_tokens
    projects/a%2Fb/access_tokens.json groups/1/access_tokens/2/rotate user/runners user/gpg_keys
    personal_access_tokens/self/rotate groups/1/service_accounts/2/personal_access_tokens
    users/1/impersonation_tokens runners/1/reset_authentication_token groups/1/ssh_certificates
    groups/1/runners/reset_registration_token projects/1/cluster_agents/2/tokens`.split(/\s+/);
  const script = [...allowed, ...refused].map((it) => `code -d {} ${API}/api/v4/${it}`).join('\n');
  const { stdout } = await inside(box, ['--credential', 'gitlab'], script);
  assert.equal(stdout, '200 '.repeat(allowed.length) + '403 '.repeat(refused.length));
});

test('the key goes to no other host, and the traffic of others is not opened', async (t) => {
  const box = customer(t, '', ['api.shop.example', PUBLIC]);
  const blog = 'https://blog.shop.example';
  const script = `code --location-trusted '${API}/redirect?with=${blog}/moved'
    code -H 'Host: blog.shop.example' ${API}/fronted
    code -H 'Host: api.shop.example' ${blog}/fronted
    code -d "$SHOP_TOKEN" -H "X-Other: $SHOP_TOKEN" -r 0-3 https://${PUBLIC}/by-address; echo
    for url in ${API} ${blog}; do curl -sSv $url/quiet/ 2>&1 | grep -o 'issuer: CN=[A-Za-z]*'; done
    tail -n +1 "$NODE_EXTRA_CA_CERTS"`;
  delete box.env.SSL_CERT_FILE;
  const { stdout } = await inside(box, [...SHOP, '--ca-bundle', shop.root], script);
  assert.match(stdout, /^200 421 200 200 \nissuer: CN=Jailbox\nissuer: CN=root\n/);
  const requests = await shop.takeRequests();
  const keyed = requests.filter((it) => JSON.stringify(it).includes(KEY)).map((it) => it.url);
  assert.deepEqual(keyed, [`/redirect?with=${blog}/moved`, '/by-address']);
  assertFields(requests.at(-1).headers, { 'x-other': STAND_IN, range: undefined });
  assert.equal(requests.length, 4);
  const logged = onlySession(box).entriesOf('request');
  assert.ok(!logged.some(({ host }) => host === 'blog.shop.example'));

  const authority = stdout.slice(stdout.lastIndexOf('-----BEGIN'));
  assert.ok(new X509Certificate(authority).ca);
  box.plant({ 'run.pem': authority });
  const text = onHost(box, 'openssl x509 -noout -ext nameConstraints -in run.pem');
  assert.match(text, /critical\s+Permitted:[^]*DNS:api\.shop\.example\s+IP:151\.101\.7\.1\/255/);
});

test('allow is judged on the normalised path, and a refusal says why', async (t) => {
  const box = customer(t, 'allow = ["GET /v1/**", "POST /v1/search"]');
  const script = `code ${API}/v1/a?b=/../c; code -d x ${API}/v1/./x/../%73earch
    for path in v2/a v1/../admin v1/%2e%2e/admin v1/..%2fadmin 'v1/..;/admin'; do code ${API}/$path; done
    code -H 'X-HTTP-Method-Override: DELETE' -d x ${API}/v1/search
    head -c 2000000 /dev/zero | curl -sS -H Expect: --data-binary @- ${API}/v1/a`;
  const { stdout, stderr } = await inside(box, SHOP, script);
  const why = 'the credential shop allows only GET /v1/**, POST /v1/search';
  assert.equal(stdout, `200 200 ${'403 '.repeat(6)}jailbox: ${why}\n`);
  assert.ok(stderr.includes(`Refused api.shop.example:443 (https) 7 times: ${why}`), stderr);
  assert.deepEqual(await arrivals(), [
    `GET api.shop.example/v1/a?b=/../c Bearer ${KEY}`,
    `POST api.shop.example/v1/search Bearer ${KEY}`,
  ]);
  const entry = onlySession(box).entriesOf('request')[3];
  assertFields(entry, { path: '/admin', status: 403, blocked: true, blockReason: why });
});

test('a server with a bad certificate gets nothing, and the cause is named', async (t) => {
  const ports = [8443, 9443, 7443];
  const hosts = ports.map((port) => `api.shop.example:${port}`);
  const script = `${hosts.map((host) => `get https://${host}/;`).join('')}
    get --cacert ${shop.root} https://${hosts[0]}/ 2>/dev/null || echo distrusted`;
  const box = customer(t, '', hosts);
  const { stdout, stderr } = await inside(box, [...SHOP, '--mount', shop.root], script);
  const lead = 'jailbox: nothing was sent to api.shop.example:';
  assert.deepEqual(stdout.trim().split('\n'), [
    `${lead} its certificate is bad (self-signed certificate)`,
    `${lead} its certificate is bad (hostname mismatch)`,
    `${lead} Connection refused`,
    'distrusted',
  ]);
  assert.match(stderr, /Refused api\.shop\.example:9443 .*hostname mismatch/);
  assert.match(onlySession(box).entriesOf('request').at(-1).blockReason, /client .*unknown ca/);
  assert.deepEqual(await arrivals(), []);
});

test('a server that never finishes TLS is given up', async (t) => {
  const box = customer(t, '', ['api.shop.example:6443']);
  const clock = new FalseClock(box).shareWith('jailbox-proxy');
  const jailbox = shop.world.startIn(box, SHOP, `${FUNCTIONS} get -w '%{http_code}' ${API}:6443/`);
  await shop.untilAsked('/mute');
  clock.skip(30);
  const { stdout } = await jailbox.exit();
  assert.match(stdout, /^jailbox: nothing was sent .*: it did not finish TLS in 30 s\n502$/);
});

test('a command is run again when its token expires, and not at every 401', async (t) => {
  const [valid, runs] = [path.join(shop.folder, 'valid'), path.join(ground.root, 'runs')];
  const box = customer(t, `source = "cmd:echo >> ${runs}; cat ${valid}"`);
  const script = `for turn in 1 2 3; do get -d "body $turn" ${API}/guarded; read next; done`;
  const jailbox = shop.world.startIn(box, SHOP, FUNCTIONS + script);
  for (const [turn, key] of [
    [1, 'the-second-key'],
    [2, 'the-third-key'],
  ]) {
    await jailbox.waitFor(new RegExp(sha256(`body ${turn}`)));
    shop.accept(key);
    jailbox.type('');
  }
  await jailbox.waitFor(/^expired$/m);
  const family = new Proc(jailbox.pid).descendants;
  jailbox.type('');
  assert.equal((await jailbox.exit()).status, 0);
  await allGone(family);
  assert.equal(fs.readFileSync(runs, 'utf8'), '\n\n');
  const keys = (await arrivals()).map((it) => it.split(' ').at(-1));
  assert.deepEqual(keys, [KEY, KEY, 'the-second-key', 'the-second-key']);
  const statuses = onlySession(box)
    .entriesOf('request')
    .map(({ status }) => status);
  assert.deepEqual(statuses, [200, 401, 200, 401]);
});

test('a renewal that fails lets the 401 through, and is told at the end', async (t) => {
  const flags = ['--credential', `shop=cmd:mkdir ${ground.root}/once && echo the-old-key`];
  const { stdout, stderr } = await inside(customer(t), flags, `get ${API}/guarded`);
  assert.equal(stdout, 'expired\n');
  assert.match(
    stderr,
    /The credential shop could not be renewed: its command exited with status 1/,
  );
});

test('at a shutdown, which signals every process, the command may still finish', async (t) => {
  const box = customer(t, `source = "cmd:echo ${KEY}"`);
  const jailbox = shop.world.startIn(box, SHOP, 'echo up; read end; echo done');
  await jailbox.waitFor(/^up/m);
  const own = new Proc(jailbox.pid);
  const copies = own.descendants.filter((it) => it.field('Name') === own.field('Name'));
  // Those that publish ports and renew keys.
  assert.equal(copies.length, 2);
  for (const { pid } of copies) process.kill(pid, 'SIGTERM');
  jailbox.type('');
  const { status, stdout } = await jailbox.exit();
  assert.deepEqual([status, stdout], [0, 'up\ndone\n']);
});

test('large bodies pass in flat memory; the proxy is confined; its death ends the run', async (t) => {
  const box = customer(t);
  const script = `get '${API}/large?with=32' | get -T - ${API}/guarded
    get --compressed '${API}/large?with=32' | wc -c; exec sleep 600`;
  const jailbox = shop.world.startIn(box, SHOP, FUNCTIONS + script);
  await jailbox.waitFor(/^\d+$/m);
  assert.equal(jailbox.stdout, `${sha256(Buffer.alloc(32 << 20, 'jailbox '))}\n${32 << 20}\n`);

  const proxy = proxyOf(jailbox);
  assert.ok(parseInt(proxy.field('VmHWM')) < 24 << 10, proxy.field('VmHWM'));
  assert.deepEqual([proxy.field('Seccomp'), Number(proxy.field('CapEff'))], ['2', 0]);
  const network = (pid) => fs.readlinkSync(`/proc/${pid}/ns/net`);
  assert.notEqual(network(proxy.pid), network(jailbox.pid));

  const family = new Proc(jailbox.pid).descendants;
  process.kill(proxy.pid, 'SIGKILL');
  const { status, stderr } = await jailbox.exit();
  assert.notEqual(status, 0);
  assert.match(stderr, /jailbox-proxy was killed/);
  await allGone(family);
  await verifiedSession(box, 'aborted');
});

test('a request that has no answer when the run ends is logged all the same', async (t) => {
  const box = customer(t);
  const jailbox = shop.world.startIn(box, SHOP, `${FUNCTIONS} get ${API}/never & read end`);
  await shop.untilAsked('/never');
  jailbox.type('');
  await jailbox.exit();
  const entries = (await verifiedSession(box)).entriesOf('request');
  assertFields(entries[0], { path: '/never', status: undefined, credential: 'shop' });
});

test('a missing key or an unknown service stops the start, and is named', async (t) => {
  const box = customer(t);
  box.env.TWIN = KEY;
  const word = KEY.replaceAll('+', '_');
  for (const [flags, cause, script = 'echo ran'] of [
    [['--credential', 'openai'], /credential openai: its key is missing; set OPENAI_API_KEY/],
    [['--credential', `shop=file:${KEY}`], /credential shop from a file: cannot open/],
    [['--credential', `shop=env:${word}`], /credential shop: its variable is not set/],
    [SHOP, /arguments would show its key.* sh -c '/, `echo Bearer ${KEY}`],
    [['--credential', 'shop=cmd:echo $TWIN; echo me'], /several lines/],
    [['--credential', 'shop=cmd:echo short'], /from 8 to 8192 characters/],
    [['--credential', 'shoop'], /unknown service "shoop"; choose anthropic, .*, npm, shop, or/],
    [['--credential', `shop=${KEY}`], /never the value itself/],
    [['--credential', KEY], /unknown service;/],
    [[...SHOP, '--env', 'TWIN'], /the variable TWIN would show its key/],
  ]) {
    const { status, stdout, stderr } = await shop.world.runIn(box, flags, script);
    assert.match(stderr, cause);
    assert.deepEqual([status === 0, stdout, /q7Zr/i.test(stderr)], [false, '', false]);
  }
});

test('a key file that the sandbox could read stops the start', async (t) => {
  const box = customer(t);
  box.plant({ '../shared/k.txt': KEY, '../alias': link('shared/k.txt') });
  const [shared, from] = [box.path('../shared'), (file) => ['--credential', `shop=file:${file}`]];
  const control = await inside(box, from('../alias'), `get ${API}/sized`);
  assert.equal(control.stdout, `${SEEN}\n`);
  const inHome = `${/private, kept in (.*)/.exec(control.stderr)[1]}/k.txt`;
  box.plant({ 'k.txt': KEY });
  fs.writeFileSync(inHome, KEY, { mode: 0o644 });
  for (const flags of [
    from('k.txt'),
    from(inHome),
    from('/etc/ssl/certs/ca-certificates.crt'),
    [...from('../alias'), '--mount', shared],
    [...from('../shared/k.txt'), '--snapshot', shared],
  ]) {
    const { status, stdout, stderr } = await shop.world.runIn(box, flags, 'echo ran');
    assert.match(stderr, /credential shop from .*: the sandbox could read it in \//);
    assert.deepEqual([status === 0, stdout], [false, '']);
  }
});

// The host has no route to the internet here, only to a proxy on its LAN; see support/world.mjs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, beforeEach, test } from 'node:test';
import { assertFields, onlySession, verifiedSession } from './support/log.mjs';
import { Scratch, scratch } from './support/scratch.mjs';
import { API, KEY, Shop } from './support/shop.mjs';
import { BASIC, GREETING_PORT, LOGIN, PASSWORD, PROGRAM } from './support/upstream_proxy.mjs';
import * as net from './support/world.mjs';

const { HOST, NODE, OTHER_PRIVATE, OTHER_PUBLIC, PRIVATE, PUBLIC } = net;
const URL = `http://${LOGIN}@proxy.example.com:3128`;
const THROUGH = ['--upstream-proxy', URL];
/** The proxy would carry each of these, so only our own rules can refuse one. */
const KNOWN_TO_PROXY = {
  'www.example.com': PUBLIC,
  'api.shop.example': PUBLIC,
  'outside.example.net': OTHER_PUBLIC,
  'unanswered.example.net': OTHER_PUBLIC,
  'intranet.example.com': PRIVATE,
  'wiki.internal': PRIVATE,
  'self.example.com': HOST,
  // The host has been told a public address, for which the proxy takes no request.
  'other.example.com': PRIVATE,
  'hidden.example.net': PRIVATE,
  [PUBLIC]: PUBLIC,
  [PRIVATE]: PRIVATE,
};

const ground = new Scratch();
let shop, world, proxy;
before(async () => {
  ({ world } = shop = await Shop.open(ground));
  proxy = await world.serveOutside([NODE, PROGRAM, OTHER_PRIVATE, JSON.stringify(KNOWN_TO_PROXY)]);
  await world.cutOffInternet();
});
beforeEach(takeTunnels);
after(() => ground.dispose());

async function takeTunnels() {
  await world.takeRequests();
  const asked = proxy.stdout.split('\n').slice(0, -1);
  proxy.stdout = '';
  return asked;
}

const fetching = (places) =>
  places.map((place) => `curl -sm 20 http://${place}/ || echo curl $?`).join('; ');

/** Fetches from each key of `expected`, and compares what the proxy was asked with `tunnels`. */
async function assertFetches(box, flags, expected, tunnels) {
  const { stdout, stderr } = await world.runIn(box, flags, fetching(Object.keys(expected)));
  assert.deepEqual(stdout.trim().split('\n'), Object.values(expected), stderr);
  assert.deepEqual(await takeTunnels(), tunnels);
  return stderr;
}

test('the proxy is asked for the address that was judged, and by name for a listed host', async (t) => {
  await assertFetches(scratch(t), [], { 'www.example.com': 'curl 7' }, []);

  const box = scratch(t);
  const listed = ['api.shop.example:80', 'outside.example.net:8080', 'unanswered.example.net:80'];
  const expected = {
    'api.shop.example': `${PUBLIC}:80`,
    'outside.example.net:8080': `${OTHER_PUBLIC}:8080`,
    'unanswered.example.net': `${OTHER_PUBLIC}:80`,
    'www.example.com': `${PUBLIC}:80`,
    [`${PUBLIC}:8080`]: `${PUBLIC}:8080`,
  };
  const flags = [...THROUGH, ...listed.flatMap((host) => ['--allow-host', host])];
  const tunnels = [...listed, `${PUBLIC}:80`, `${PUBLIC}:8080`];
  const stderr = await assertFetches(box, flags, expected, tunnels);
  assert.match(stderr, /^ {2}Proxy +proxy\.example\.com:3128$/m);

  const session = await verifiedSession(box);
  assert.ok(session.entries[0].network.includes('Proxy: proxy.example.com:3128'));
  const to = (host) => session.entriesOf('egress').find((it) => it.port && it.host === host);
  assertFields(to('www.example.com'), { address: PUBLIC, blocked: false });
  assertFields(to('outside.example.net'), { address: undefined, port: 8080, blocked: false });
});

test('a name that the proxy would resolve to the LAN does not lead there unless it is allowed', async (t) => {
  const box = scratch(t);
  const fetch = fetching(['hidden.example.net', 'other.example.com']);
  const jailbox = world.startIn(box, THROUGH, `${fetch}; read line; ${fetch}`);
  await jailbox.waitFor(/^curl 6\ncurl 7\n/);
  await jailbox.waitFor(/refused its address \(HTTP 403\).* jailbox allow other\.example\.com:80 /);
  assert.deepEqual(await takeTunnels(), [`${OTHER_PUBLIC}:80`]);

  for (const host of ['hidden.example.net', 'other.example.com:80']) await box.run(['allow', host]);
  jailbox.type('');
  assert.equal((await jailbox.exit()).stdout, `curl 6\ncurl 7\n${PRIVATE}:80\n${PRIVATE}:80\n`);
});

test('on a host that resolves no name, the proxy still hears only those that are allowed', async (t) => {
  const expected = {
    'www.example.com': `${PUBLIC}:80`,
    'www.example.com:8080': 'curl 7',
    'hidden.example.net': 'curl 6',
  };
  await world.withoutNameServer({ 'proxy.example.com': OTHER_PRIVATE }, async () => {
    const flags = [...THROUGH, '--allow-host', 'www.example.com:80'];
    const stderr = await assertFetches(scratch(t), flags, expected, ['www.example.com:80']);
    assert.match(stderr, /allow it with --allow-host www\.example\.com:8080$/m);
    assert.match(stderr, /cannot resolve it[^]*allow it with --allow-host hidden\.example\.net$/m);
  });
});

test('our rules decide first, and the proxy hears nothing of what they refuse', async (t) => {
  const closed = ['intranet.example.com', 'wiki.internal', 'self.example.com', PRIVATE];
  const refused = Object.fromEntries(closed.map((place) => [place, 'curl 7']));
  await assertFetches(scratch(t), THROUGH, { ...refused, 'wiki.internal': 'curl 6' }, []);

  const allowing = closed.flatMap((host) => ['--allow-host', host]);
  const opened = closed.filter((place) => place !== 'self.example.com');
  await assertFetches(
    scratch(t),
    [...THROUGH, ...allowing],
    { ...refused, ...Object.fromEntries(opened.map((place) => [place, `${PRIVATE}:80`])) },
    opened.map((place) => `${place}:80`),
  );

  await assertFetches(
    scratch(t),
    [...THROUGH, '--network', 'allowlist', '--allow-host', 'outside.example.net:8080'],
    {
      'outside.example.net:8080': `${OTHER_PUBLIC}:8080`,
      'outside.example.net': 'curl 7',
      'www.example.com': 'curl 6',
      [PUBLIC]: 'curl 7',
    },
    ['outside.example.net:8080'],
  );
});

test('https_proxy and no_proxy are the default, which config.toml and the flag replace', async (t) => {
  const flags = ['--allow-host', 'intranet.example.com'];
  const lan = { 'intranet.example.com': `${PRIVATE}:80` };
  const tunnel = ['intranet.example.com:80'];
  const withVariables = (variables) => {
    const box = scratch(t);
    Object.assign(box.env, variables);
    return box;
  };
  const stderr = await assertFetches(withVariables({ HTTPS_PROXY: URL }), flags, lan, tunnel);
  assert.match(stderr, /proxy\.example\.com:3128, from HTTPS_PROXY/);
  for (const list of ['localhost, .example.com', '10.0.0.0/8', '*']) {
    await assertFetches(withVariables({ https_proxy: URL, no_proxy: list }), flags, lan, []);
  }
  const none = [...flags, '--upstream-proxy', 'none'];
  await assertFetches(withVariables({ https_proxy: URL }), none, lan, []);
  const configured = withVariables({ https_proxy: 'socks5://127.0.0.1:1' });
  configured.configure(`[defaults]\nupstream_proxy = "${LOGIN}@${OTHER_PRIVATE}:3128"\n`);
  await assertFetches(configured, flags, lan, tunnel);
});

test('the password is in neither the sandbox, the log nor a message', async (t) => {
  const box = scratch(t);
  box.env.https_proxy = URL;
  const script = `cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
    curl -si http://www.example.com/ http://denied.example.net/
    curl -s telnet://www.example.com:${GREETING_PORT}`;
  const { stdout, stderr } = await world.runIn(
    box,
    ['--verbose', '--allow-host', '*.example.net'],
    script,
  );
  assert.match(stdout, /HOME=[^]*HTTP\/1\.1 200[^]*151\.101\.7\.1:80\n220 hello\n$/, stderr);
  assert.match(
    stderr,
    /denied\.example\.net:80 \(tcp\) once: the upstream proxy refused it \(HTTP 403/,
  );
  const everything = [stdout, stderr, ...onlySession(box).lines].join();
  for (const form of [PASSWORD, encodeURIComponent(PASSWORD), BASIC]) {
    assert.ok(!everything.includes(form), form);
  }
});

test('a password that was given with the flag is gone from the list of processes', async (t) => {
  for (const flags of [THROUGH, [THROUGH.join('=')]]) {
    const jailbox = world.startIn(scratch(t), flags, `${fetching([PUBLIC])}; read line`);
    await jailbox.waitFor(new RegExp(`^${PUBLIC}:80`));
    const shown = fs.readFileSync(`/proc/${jailbox.pid}/cmdline`, 'latin1');
    assert.match(shown, /--upstream-proxy[\0=]\*+@proxy\.example\.com:3128\0/);
  }
});

test('large streams arrive whole in both directions, and UDP does not go around', async (t) => {
  const code = `const sent = crypto.randomBytes(8 << 20);
    net.connect(7, 'www.example.com').end(sent).toArray().then((parts) => {
      console.log(Buffer.concat(parts).equals(sent));
      const socket = dgram.createSocket('udp4').on('error', (it) => (console.log(it.code), socket.close()));
      socket.on('message', () => (console.log('echoed'), socket.close()));
      socket.connect(7, '${PRIVATE}', () => socket.send('x'));
    })`;
  const flags = [...net.WITH_NODE, ...THROUGH, '--allow-host', PRIVATE];
  const run = (env) => {
    const box = scratch(t);
    return world.run(box, [box.program, 'run', ...flags, '--', NODE, '-e', code], { env });
  };
  const { stdout, stderr } = await run({});
  assert.equal(stdout, 'true\nECONNREFUSED\n', stderr);
  assert.match(stderr, /carries no UDP/);
  assert.equal((await run({ no_proxy: PRIVATE })).stdout, 'true\nechoed\n');
});

test("a credential's requests take the tunnel too, and get their key", async (t) => {
  const box = shop.introduceTo(scratch(t));
  const script = `curl -sS -o /dev/null -H "Authorization: Bearer $SHOP_TOKEN" ${API}/v1/items`;
  const { status, stderr } = await world.runIn(box, [...THROUGH, '--credential', 'shop'], script);
  assert.equal(status, 0, stderr);
  assert.deepEqual(await takeTunnels(), ['api.shop.example:443']);
  const [request] = await shop.takeRequests();
  assert.equal(request.headers.authorization, `Bearer ${KEY}`);
  assert.equal(request.headers['proxy-authorization'], undefined);
});

test('a proxy that does not serve is named, with the cause', async (t) => {
  for (const [url, cause] of [
    ['proxy.example.com:3128', /wants a password \(HTTP 407\)/],
    ['ann:wrong@proxy.example.com:3128', /turned down the password/],
    ['proxy.example.com:3129', /proxy\.example\.com:3129 cannot be reached: Connection refused/],
    ['missing.example.com:3128', /proxy's name, missing\.example\.com, does not resolve/],
    ['proxy.example.com:7', /does not answer in HTTP/],
  ]) {
    const flags = ['--upstream-proxy', url];
    const { stdout, stderr } = await world.runIn(scratch(t), flags, fetching(['www.example.com']));
    assert.equal(stdout, 'curl 7\n');
    assert.match(stderr, cause);
  }
});

test('a bad URL stops the start, unless it is a variable and nothing will connect', async (t) => {
  const box = scratch(t);
  const flag = await world.runIn(box, ['--upstream-proxy', `${LOGIN}@proxy:99999`], 'echo started');
  assertFields(flag, { status: 2, stdout: '' });
  assert.match(flag.stderr, /--upstream-proxy: the proxy's URL has a port that is not/);
  assert.ok(!flag.stderr.includes(LOGIN));

  box.env.https_proxy = 'socks5://127.0.0.1:1';
  const variable = await world.runIn(box, [], 'echo started');
  assertFields(variable, { status: 2, stdout: '' });
  assert.match(variable.stderr, /https_proxy: .*SOCKS.*--upstream-proxy none/);

  const offline = world.startIn(box, ['--network', 'none'], 'echo started; read line');
  await offline.waitFor(/^started/);
  assert.match((await box.run(['allow', 'www.example.com'])).stderr, /https_proxy: .*SOCKS/);
  offline.type('');
  assert.equal((await offline.exit()).status, 0);
});

// Every packet here stays in network namespaces that the test made; see support/world.mjs.

import assert from 'node:assert/strict';
import { after, before, beforeEach, test } from 'node:test';

import { assertFields, onlySession, verifiedSession } from './support/log.mjs';
import { Proc, allGone } from './support/proc.mjs';
import { Scratch, scratch } from './support/scratch.mjs';
import * as net from './support/world.mjs';

const { HOST, LINK_LOCAL, NODE, OTHER_PRIVATE, OTHER_PUBLIC, PRIVATE, PUBLIC, SHARED } = net;
const GATEWAY = '10.0.2.2';
const ALLOWLIST = ['--network', 'allowlist'];
const [UNRESOLVED, REFUSED] = ['curl 6', 'curl 7'];

const ground = new Scratch();
let world;
before(async () => (world = await net.World.make(ground)));
beforeEach(() => world.takeRequests());
after(() => ground.dispose());

/** A refusal that was not immediate would show as "curl 28". */
const fetching = (places) =>
  places.map((place) => `curl -sm 10 http://${place}/ || echo curl $?`).join('; ');

/** Fetches from each key of `expected`. Returns what jailbox said. */
async function assertFetches(box, flags, expected) {
  const { stdout, stderr } = await world.runIn(box, flags, fetching(Object.keys(expected)));
  const answers = stdout.trim().split('\n');
  const actual = Object.keys(expected).map((place, index) => [place, answers[index]]);
  assert.deepEqual(Object.fromEntries(actual), expected, stdout + stderr);
  const served = Object.values(expected).filter((answer) => !answer.startsWith('curl'));
  const requests = await world.takeRequests();
  assert.deepEqual(requests.http, [...new Set(served)].sort());
  return { stderr, requests };
}

const each = (places, answer) => Object.fromEntries(places.map((place) => [place, answer]));
const runNode = (box, flags, code) =>
  world.run(box, [box.program, 'run', ...net.WITH_NODE, ...flags, '--', NODE, '-e', code]);

test('the host itself reaches every server that the sandbox is refused below', async (t) => {
  const places = ['127.0.0.1', HOST, LINK_LOCAL, PRIVATE, OTHER_PRIVATE, SHARED, OTHER_PUBLIC];
  const { stdout } = await world.run(scratch(t), ['sh', '-c', fetching(places)]);
  assert.equal(stdout, places.map((place) => `${place}:80\n`).join(''));
});

test('the sandbox has a loopback and one interface, and cannot change them', async (t) => {
  const script = 'tail -n +3 /proc/net/dev; PATH=$PATH:/sbin; ip link set eth0 down || echo kept';
  const { stdout, stderr } = await world.runIn(scratch(t), [], script);
  // Where their drivers are loaded, each namespace also gets tunnel devices, which are down.
  const tunnels = /^(sit|tunl|ip6?_?(tnl|vti|gre)|gre|gretap|erspan)0$/;
  const names = stdout.match(/\w+(?=:)/g).filter((name) => !tunnels.test(name));
  assert.deepEqual(names.sort(), ['eth0', 'lo']);
  assert.match(stdout, /kept/);
  assert.doesNotMatch(stderr, /ip: not found/);
});

test('by default, public addresses are reached and no others', async (t) => {
  const box = scratch(t);
  const { stderr } = await assertFetches(box, [], {
    [PUBLIC]: `${PUBLIC}:80`,
    'other.example.com:8080': `${OTHER_PUBLIC}:8080`,
    ...each([PRIVATE, OTHER_PRIVATE, SHARED, LINK_LOCAL, HOST, GATEWAY, '127.0.0.1'], REFUSED),
    ...each(['intranet.example.com', 'link.example.com', 'self.example.com'], REFUSED),
    'missing.example.com': UNRESOLVED,
  });
  assert.match(
    stderr,
    /192\.168\.7\.7:80 \(tcp\) once: allow it with --allow-network 192\.168\.7\.7/,
  );
  assert.match(stderr, /allow it with --allow-host intranet\.example\.com:80$/m);
  assert.match(stderr, /93\.184\.216\.1:80 \(tcp\) once: the host's own address$/m);

  const entries = (await verifiedSession(box)).entriesOf('egress');
  const to = (address) => entries.find((it) => it.protocol === 'tcp' && it.address === address);
  assertFields(to(OTHER_PUBLIC), { host: 'other.example.com', port: 8080, blocked: false });
  assertFields(to(OTHER_PRIVATE), { port: 80, count: 1, blocked: true });
  const { stdout } = await box.run(['log']);
  assert.match(stdout, /egress +ok +tcp other\.example\.com:8080 at 151\.101\.7\.2$/m);
  assert.match(stdout, /egress +blocked +tcp 192\.168\.7\.7:80 \(.*private/);
  assert.match(stdout, /^Network .*public/m);
});

test('--allow-network opens its private addresses, and never those that are closed', async (t) => {
  await assertFetches(scratch(t), ['--allow-network', '10.1.0.0/16'], {
    [PRIVATE]: `${PRIVATE}:80`,
    ...each([OTHER_PRIVATE, SHARED], REFUSED),
  });
  await assertFetches(scratch(t), ['--allow-network', '0.0.0.0/0'], {
    [OTHER_PRIVATE]: `${OTHER_PRIVATE}:80`,
    ...each([LINK_LOCAL, HOST, GATEWAY], REFUSED),
  });
});

test('a LAN with public addresses is closed like any other', async (t) => {
  const { stderr } = await assertFetches(scratch(t), [], { [net.ROUTER]: REFUSED });
  const flags = /allow it with (.*)$/m.exec(stderr)[1].split(' ');
  await assertFetches(scratch(t), flags, { [net.ROUTER]: `${net.ROUTER}:80` });
});

test('--allow-host opens a private address only once the broker has resolved it', async (t) => {
  const flags = ['intranet', 'link', 'self'].flatMap((it) => ['--allow-host', `${it}.example.com`]);
  await assertFetches(scratch(t), flags, {
    [`${PRIVATE}:8080`]: REFUSED,
    'intranet.example.com': `${PRIVATE}:80`,
    ...each(['link.example.com', 'self.example.com'], REFUSED),
  });
});

test('an allowlist holds to its names and ports, and lets no other name out', async (t) => {
  const flags = [...ALLOWLIST, '--allow-host', 'www.example.com:8080'];
  const { stderr, requests } = await assertFetches(scratch(t), flags, {
    'www.example.com:8080': `${PUBLIC}:8080`,
    ...each(['www.example.com', `${OTHER_PUBLIC}:8080`], REFUSED),
    ...each(['other.example.com', 'secret.www.example.com'], UNRESOLVED),
  });
  assert.deepEqual(requests.dns, ['www.example.com']);
  assert.match(stderr, /allow it with --allow-host www\.example\.com:80$/m);
  assert.match(stderr, /allow it with --allow-host other\.example\.com$/m);
});

test('no name leaves by way of a name server of the sandbox’s own choice', async (t) => {
  const code = `const resolver = new dns.promises.Resolver({ timeout: 3000, tries: 1 });
    resolver.setServers(['${PUBLIC}']);
    resolver.resolve4('other.example.com').then(console.log, (error) => console.log(error.code))`;
  const control = await runNode(scratch(t), [], code);
  assert.ok(control.stdout.includes(OTHER_PUBLIC), control.stdout + control.stderr);
  assert.deepEqual((await world.takeRequests()).dns, ['other.example.com']);

  const flags = [...ALLOWLIST, '--allow-host', 'www.example.com:443'];
  assert.match((await runNode(scratch(t), flags, code)).stdout, /^E(CONNREFUSED|NOTFOUND|REFUSED)/);
  assert.deepEqual((await world.takeRequests()).dns, []);
});

test('with no network, nothing leaves, and the flags in the summary would let it', async (t) => {
  const box = scratch(t);
  const closed = { [PUBLIC]: REFUSED, 'www.example.com': UNRESOLVED };
  const { stderr, requests } = await assertFetches(box, ['--network', 'none'], closed);
  assert.deepEqual(requests.dns, []);
  assert.ok(
    onlySession(box)
      .entriesOf('egress')
      .every((entry) => entry.blocked),
  );

  const flags = /www\.example\.com \(dns\).*allow it with (.*)/.exec(stderr)[1].split(' ');
  await assertFetches(scratch(t), flags, { 'www.example.com': `${PUBLIC}:80` });
});

test('UDP follows the same rules, and a refusal comes back at once', async (t) => {
  const code = `(async () => {
    for (const address of ${JSON.stringify([PUBLIC, PRIVATE, HOST, GATEWAY])}) {
      const socket = dgram.createSocket('udp4');
      socket.connect(7, address, () => socket.send('echoed'));
      console.log(await events.once(socket, 'message').then(([it]) => String(it), (it) => it.code));
      socket.close();
    }
  })()`;
  const { stdout, stderr } = await runNode(scratch(t), [], code);
  assert.match(stdout, /^echoed\n(E[A-Z]+\n){3}$/, stdout + stderr);
  assert.deepEqual((await world.takeRequests()).udp, [PUBLIC]);
  assert.match(stderr, /10\.1\.2\.3:7 \(udp\) once/);
});

test("Node's fetch, which knows no proxy, downloads from an allowed host", async (t) => {
  const code = `const get = (url) => fetch(url).then((it) => it.arrayBuffer()).then(
      (body) => Buffer.from(body).equals(Buffer.alloc(8 << 20, 'jailbox ')), (it) => it.cause.code);
    Promise.all(['www.example.com', 'www.example.com:8080'].map((it) => get('http://' + it + '/8')))
      .then((results) => console.log(results.join()))`;
  const flags = [...ALLOWLIST, '--allow-host', 'www.example.com:80'];
  const { stdout, stderr } = await runNode(scratch(t), flags, code);
  assert.equal(stdout, 'true,ECONNREFUSED\n', stderr);
});

test('ssh logs in to an allowed host, and carries an upload', async (t) => {
  const box = scratch(t);
  await world.offerSsh(box.path('login'));
  const ssh = 'ssh -i login -o StrictHostKeyChecking=accept-new -o BatchMode=yes';
  const script = `head -c 4000000 /dev/zero | ${ssh} guest@www.example.com wc -c`;
  const flags = [...ALLOWLIST, '--allow', 'login'];
  const allowing = (port) => [...flags, '--allow-host', `www.example.com:${port}`];
  const allowed = await world.runIn(box, allowing(22), script);
  assert.equal(allowed.stdout, '4000000\n', allowed.stderr);
  const refused = await world.runIn(box, allowing(443), script);
  assert.equal(refused.status, 255);
  assert.match(refused.stderr, /Connection refused/);
});

test('the summary is short, counts every attempt, and has the most frequent first', async (t) => {
  const box = scratch(t);
  const script = `curl -s 'http://${PRIVATE}:[8001-8030]/' 'http://${SHARED}/[1-5]'`;
  const { stderr } = await world.runIn(box, [], script);
  const lines = stderr.match(/Refused .*/g);
  assert.equal(lines.length, 11, stderr);
  assert.match(lines[0], /^Refused 100\.64\.7\.7:80 \(tcp\) 5 times/);
  assert.match(lines[10], /^Refused other destinations 21 times/);
  const counts = onlySession(box)
    .entriesOf('egress')
    .map((entry) => entry.count);
  assert.equal(
    counts.reduce((sum, count) => sum + count),
    35,
  );
});

test('a bad rule stops the start, and is named', async (t) => {
  for (const flags of [
    ['--allow-network', '10.0.0.0/33'],
    ['--allow-host', 'www.example.com:99999'],
    ['--network', 'private'],
  ]) {
    const { status, stdout, stderr } = await world.runIn(scratch(t), flags, 'echo started');
    assert.notEqual(status, 0);
    assert.equal(stdout, '');
    assert.ok(stderr.includes(flags[1]), stderr);
  }
});

test('the broker is confined, and the sandbox stops if it dies', async (t) => {
  const box = scratch(t);
  const jailbox = world.startIn(box, [], 'echo started; exec sleep 600');
  await jailbox.waitFor(/^started/);
  const family = new Proc(jailbox.pid).descendants;
  const broker = family.find(({ argv }) => argv[0] === 'jailbox-broker');
  assert.equal(broker.field('Seccomp'), '2');
  assert.match(broker.field('CapEff'), /^0+$/);

  process.kill(broker.pid, 'SIGKILL');
  const { status, stderr } = await jailbox.exit();
  assert.notEqual(status, 0);
  assert.match(stderr, /jailbox-broker was killed/);
  await allGone(family);
  await verifiedSession(box, 'aborted');
});

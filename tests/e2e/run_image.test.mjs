// `jailbox run --image`. tests/system has the slow cases: a VM, apt, and builds.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { after, before, test } from 'node:test';

import { folder, link, plant, snapshot, withMode } from './support/files.mjs';
import { assertFields, sessions, verifiedSession } from './support/log.mjs';
import { Proc } from './support/proc.mjs';
import { BASE, Registry, layer, storedImages } from './support/registry.mjs';
import { detachIn, runIn, startRun } from './support/run.mjs';
import { RUNTIME } from './support/runtime.mjs';
import { BUILD, Scratch, scratch } from './support/scratch.mjs';
import { isRoot } from './support/users.mjs';

const shared = new Scratch();
let registry;
let base;
before(async () => {
  registry = await Registry.start(shared);
  const tools = layer({
    'opt/tools/greet': '#!/bin/sh\necho "$GREETING"',
    'opt/old': 'x',
    'opt/größe': 'x',
    'etc/ld.so.preload': '/opt/planted.so',
    'etc/resolv.conf': { link: '../run/resolv.conf' },
    'usr/': { mode: 0o555 },
  });
  base = await registry.push('base:1', [BASE, tools, layer({ 'opt/.wh.old': {} })], {
    env: ['PATH=/opt/tools:/bin', 'GREETING=hello', 'MOOD=dull', 'HOME=/nowhere'],
  });
});
after(() => shared.dispose());

async function output(box, image, script, flags = [], options = {}) {
  const { status, stdout, stderr } = await runIn(
    box,
    ['--image', image, ...flags],
    script,
    options,
  );
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

test('the command has the image in place of the host, and the stage', async (t) => {
  const box = scratch(t, { 'a.txt': 'old\n', '.env': 'TOKEN=swordfish\n' });
  const script = `greet; echo $MOOD $HOME $LANG $(id -u); ls /opt; ls /usr/bin/env /lib || echo none
    cat a.txt .env /etc/resolv.conf; echo new > a.txt; grep planted /etc/ld.so.preload; true`;
  const flags = ['--write', '--env', 'MOOD=fine'];
  const said = await output(box, base.name, script, flags, { env: { LANG: 'de_DE.UTF-8' } });
  const home = box.env.HOME;
  assert.match(said, RegExp(`^hello\nfine ${home} C.UTF-8 0\ngr.*e\ntools\nnone\nold\nTOKEN=.*\n`));
  assert.match(said, /\nnameserver 10.0.2.3\n$/);
  assert.doesNotMatch(said, /swordfish/);
  assert.equal(box.read('a.txt'), 'old\n');
  assert.match((await box.run(['diff'])).stdout, /^\+new$/m);
  const { entries } = await verifiedSession(box);
  assertFields(entries[0], { image: base.name, imageDigest: base.digest });
  assert.ok(entries[0].walls.includes('seccomp'));

  const { status, stderr } = await startRun(box, ['--image', base.name], ['git']).exit();
  assert.equal(status, 1);
  assert.match(stderr, /the image has no command git/);
});

test('what is installed lasts for the workspace, and for no other', async (t) => {
  const box = scratch(t, { '../other': folder, '../shared/file': 'kept' });
  const share = box.path('../shared');
  await output(
    box,
    base.name,
    `set -e; mkdir -p /data /usr/local/bin; echo mine > /usr/local/bin/tool; rm /bin/vi
     chown 42:43 /data; cat ${share}/file
     for file in a.txt ${share}/file /etc/ld.so.preload; do if (echo x >> $file); then exit 1; fi; done`,
    ['--mount', share],
  );
  const script = `ls -d /bin/vi /data /usr/local/bin/tool ${share}; true`;
  assert.equal(await output(box, base.name, script), '/data\n/usr/local/bin/tool\n');
  assert.equal(await output(box, base.name, script, [box.path('../other')]), '/bin/vi\n');
  assert.equal(storedImages(box).length, 1);
});

test("a layer's overlay heeds fsync", async (t) => {
  const box = scratch(t);
  const run = startRun(box, ['--image', base.name], ['sh', '-c', 'echo up; read end']);
  await run.waitFor(/^up/);
  const mounts = new Proc(run.pid).descendants.flatMap((it) => it.read('mountinfo').split('\n'));
  const roots = mounts.filter((line) => /^\S+ \S+ \S+ \S+ \/ .* - overlay .*=lower,/.test(line));
  assert.notEqual(roots.length, 0);
  for (const line of roots) assert.doesNotMatch(line, /volatile/);
  run.type('');
  assert.equal((await run.exit()).status, 0);
});

test('no link in an image leads a mount or a file out of it', async (t) => {
  const box = scratch(t, { '../outside/file': 'kept' });
  const outside = box.path('../outside');
  const before = snapshot(outside);
  // Where bwrap keeps the host's files while it makes the sandbox.
  const links = ['etc', 'run', 'proc', 'sys', 'dev', 'var', 'tmp'].map((name) => [
    name,
    { link: `/oldroot${outside}` },
  ]);
  const { name } = await registry.push('links:1', [
    BASE,
    layer({ ...Object.fromEntries(links), away: { link: outside } }),
    layer({ 'away/file': 'planted' }),
  ]);
  assert.match(await output(box, name, 'cat /etc/hosts'), /localhost/);
  assert.deepEqual(snapshot(outside), before);
});

test('exec joins a run, a second run gets a layer of its own, and prune spares both', async (t) => {
  const box = scratch(t);
  await detachIn(box, ['--image', base.name], ['sleep', '600']);
  assert.equal((await box.run(['exec', '--', 'touch', '/first'])).status, 0);
  const { stdout, stderr } = await runIn(box, ['--image', base.name], 'ls /first; greet');
  assert.equal(stdout, 'hello\n');
  assert.match(stderr, /goes without what was installed/);
  const { images } = JSON.parse((await box.run(['prune', '--json', '--older-than', '0'])).stdout);
  assert.deepEqual(
    images.map((it) => it.path.slice(-2)),
    ['+2'],
  );
  assert.equal((await box.run(['exec', '--', 'ls', '/first'])).stdout, '/first\n');
});

/** For what happens before a runtime starts. */
const once = RUNTIME === 'bwrap' && !isRoot ? test : () => {};

once('a tag is followed, and what is stored serves without its registry', async (t) => {
  const box = scratch(t, { '../other': folder, '../new': folder });
  const own = await Registry.start(box);
  const version = (text, options) => own.push('app:x', [BASE, layer({ version: text })], options);
  const first = await version('1');
  const run = (name, ...dir) => runIn(box, ['--image', name, ...dir], 'cat /version');
  assert.match((await run(first.name)).stderr, /^Pulling /);
  assert.doesNotMatch((await run(first.name)).stderr, /Pulling|warning/);
  assert.equal((await run(first.name, '../other')).stdout, '1');

  const builds = [await version('other', { architecture: 's390x' }), await version('2')];
  const second = await own.pushIndex('app:x', builds);
  const moved = await run(first.name);
  assert.equal(moved.stdout, '2');
  assert.ok(moved.stderr.includes(`Image     ${first.name}, ${second.digest}`));
  const [, pinned] = /to go back, give --image (\S+)/.exec(moved.stderr);
  assert.match((await run(first.name, '../other')).stderr, /what was installed stays with the old/);

  await own.server.kill();
  assert.equal((await run(pinned)).stdout, '1');
  const offline = await run(first.name, '../new');
  assert.equal(offline.stdout, '2');
  assert.match(offline.stderr, /as it was last pulled: .*refused/);
});

once("an image can lie in a file or a folder, and be in Docker's format or in zstd", async (t) => {
  const box = scratch(t);
  const copies = {
    'docker-archive:../saved.tar': [],
    'oci-archive:../saved.oci': [],
    'oci:../layout:v1': ['--dest-compress-format=zstd'],
    [`docker://${registry.host}/copy:1`]: ['--format=v2s2', '--dest-tls-verify=false'],
  };
  for (const [name, flags] of Object.entries(copies)) {
    const words = ['copy', '--insecure-policy', '--src-tls-verify=false', ...flags];
    const copy = await box.spawn('skopeo', [...words, `docker://${base.name}`, name]).exit();
    assert.equal(copy.status, 0, copy.stderr);
    assert.equal(await output(box, name, 'greet'), 'hello\n');
  }
});

once("a registry gets the user's login for it, from a file or a helper", async (t) => {
  const box = scratch(t);
  const own = await Registry.start(box, {
    line: 'me:$2b$04$abcdefghijklmnopqrstuuaOebDsIyR7dGCgwMAw9UmIvs23izEga',
    secret: 'me:made-up',
  });
  const { name } = await own.push('private:1', [BASE]);
  const loginTo = (host, more) => {
    const text = JSON.stringify({ auths: { [host]: { auth: btoa('me:made-up') } }, ...more });
    plant(box.env.HOME, { '.docker/config.json': `\ufeff${text}\r\n` });
  };
  const env = { PATH: `${box.env.HOME}/bin:${box.env.PATH}` };
  const complaints = async () => (await runIn(box, ['--image', name], 'true', { env })).stderr;
  loginTo('127.0.0.1:1');
  assert.match(await complaints(), /error: cannot use the image .*\n.*docker login/);
  loginTo(own.host);
  assert.doesNotMatch(await complaints(), /error|warning/);

  const helper = `#!/bin/sh\ntest "$(cat)" = ${own.host} && echo '{"Username":"me","Secret":"made-up"}'`;
  plant(box.env.HOME, { 'bin/docker-credential-test': helper });
  fs.chmodSync(`${box.env.HOME}/bin/docker-credential-test`, 0o755);
  loginTo('127.0.0.1:1', { credHelpers: { [own.host]: 'test' } });
  assert.doesNotMatch(await complaints(), /error|warning/);
});

once('a bad image is refused with its cause, and leaves nothing', async (t) => {
  const box = scratch(t, { '../junk.tar': 'no archive', 'planted.tar': link('../junk.tar') });
  const pushed = async (tar, options) => (await registry.push('bad:1', [tar], options)).name;
  const small = layer({ a: 'x' });
  const cases = [
    [/leads out of the image: \.\.\/x/, () => pushed(layer({ '../x': 'x' }))],
    [/leads out of the image: a\/\.\.\/\.\./, () => pushed(layer({ 'a/../../x': 'x' }))],
    [/leads out of the image/, () => pushed(layer({ a: { hardLink: '../../login.json' } }))],
    [/leads out of the image: a\/x/, () => pushed(layer({ a: { link: '/tmp' }, 'a/x': 'x' }))],
    [/leads out of the image: a\/x/, () => pushed(layer({ './a': { link: '..' }, 'a/x': 'x' }))],
    [/longer than 4095 bytes/, () => pushed(layer({ [`${'a/'.repeat(2e5)}x`]: 'x' }))],
    [/the layer \w+ is broken/, () => pushed(Buffer.from('no tar file'.repeat(99)))],
    [/the layer \w+ is broken/, () => pushed(BASE.subarray(0, -90000))],
    [/larger than 16 MiB; --max-disk/, () => pushed(small, { size: 17 << 20 })],
    [/larger than 16 MiB; --max-disk/, () => pushed(layer({ a: Buffer.alloc(17 << 20) }))],
    [/built for linux\/s390x/, () => pushed(small, { architecture: 's390x' })],
    [
      /Digest did not match/,
      async () => {
        const { name, layers } = await registry.push('bad:1', [layer({ spoiled: 'x' })]);
        const file = registry.fileOf(layers[0]);
        // The time in gzip's header, which no checksum of its own covers.
        fs.writeFileSync(file, fs.readFileSync(file).fill(7, 4, 8));
        return name;
      },
    ],
    [/has no image of that name and tag/, () => `${registry.host}/base:missing`],
    [/connection refused/, () => '127.0.0.1:1/base'],
    [/skopeo says: /, () => 'docker-archive:../junk.tar'],
    [/planted.tar is a link, and a sandbox may/, () => 'docker-archive:planted.tar'],
    [/missing.tar: it does not exist/, () => 'oci-archive:missing.tar'],
    [/in lower case/, () => '127.0.0.1:1/Base', 2],
    [/give a name such as/, () => 'https://127.0.0.1:1/base', 2],
    [/64 hex digits/, () => '127.0.0.1:1/base@sha256:../x', 2],
  ];
  for (const [cause, make, expected = 1] of cases) {
    const flags = ['--image', await make(), '--max-disk', '16M'];
    const { status, stderr } = await runIn(box, flags, 'true');
    assert.match(stderr, cause);
    assert.equal(status, expected);
    assert.deepEqual([storedImages(box), sessions(box)], [[], []]);
  }
  await output(box, base.name, 'true', ['--max-disk', '16M']);
});

once('Ctrl-C ends a pull that hangs, and leaves nothing', async (t) => {
  const box = scratch(t);
  const callers = [];
  const silent = net.createServer((socket) => callers.push(socket.on('error', () => {}).resume()));
  await new Promise((resolve) => silent.listen(0, '127.0.0.1', resolve));
  box.defer(() => silent.close());
  const jailbox = startRun(box, ['--image', `127.0.0.1:${silent.address().port}/base`], ['true']);
  await jailbox.until(() => callers.length > 0);
  assert.notDeepEqual(storedImages(box), []);
  jailbox.pressCtrlC();
  assert.equal((await jailbox.exit()).signal, 'SIGINT');
  assert.deepEqual(storedImages(box), []);
});

once('without skopeo or umoci, it says what to install', async (t) => {
  const box = scratch(t, { Dockerfile: 'FROM scratch' });
  const find = (name) => execFileSync('which', [name], { encoding: 'utf8' }).trim();
  for (const [present, missing] of [
    ['umoci', 'skopeo'],
    ['skopeo', 'umoci'],
  ]) {
    const env = { PATH: path.join(box.root, present) };
    plant(env.PATH, { bwrap: link(find('bwrap')), [present]: link(find(present)) });
    for (const flag of [`--image=${base.name}`, '--dockerfile=Dockerfile']) {
      const { status, stderr } = await runIn(box, [flag], 'true', { env });
      assert.equal(status, 1);
      assert.match(stderr, RegExp(`${missing} is not on the PATH .* apt install skopeo umoci`));
    }
  }
});

once('a Dockerfile that is missing, or that a link leads to, is refused', async (t) => {
  const box = scratch(t, {
    '../private/Dockerfile': 'FROM scratch',
    '../share/planted': link('../private'),
    planted: link('../private'),
  });
  const flags = ['--write', '--mount', `${box.path('../share')}:rw`, '--dockerfile'];
  for (const [file, cause] of [
    ['Dockerfile', /cannot build Dockerfile: it does not exist/],
    ['.', /it is not a regular file/],
    ['planted/Dockerfile', /a sandbox may have planted it/],
    ['../share/planted/Dockerfile', /a sandbox may have planted it/],
  ]) {
    assert.match((await runIn(box, [...flags, file], 'true')).stderr, cause);
  }
});

once('prune frees the images and the disks that have not been used', async (t) => {
  const box = scratch(t);
  await output(box, base.name, 'mkdir /locked; touch /locked/x; chmod 0 /locked /');
  const state = path.join(box.env.XDG_STATE_HOME, 'jailbox');
  plant(state, { 'vm/disks/old/disk': 'x', 'vm/disks/new/disk': 'x', 'vm/disks/live/disk': 'x' });
  const user = box.spawn('flock', [
    '-F',
    `${state}/vm/disks/live`,
    'sh',
    '-c',
    'echo held; exec cat',
  ]);
  await user.waitFor(/held/);
  const age = (name) => fs.utimesSync(path.join(state, name), 1e9, 1e9);
  ['vm/disks/old/disk', 'vm/disks/live/disk'].forEach(age);
  assert.match((await box.run(['prune'])).stdout, /^.* the disk old\nFreed .* of disks\./);
  assert.deepEqual(fs.readdirSync(`${state}/vm/disks`), ['live', 'new']);

  await output(box, base.name, 'test -d /locked');
  age(`images/${storedImages(box)[0]}`);
  assert.match((await box.run(['prune', '--dry-run'])).stdout, /MiB  the image 127.*\nWould free/);
  assert.equal(storedImages(box).length, 1);
  assert.match((await box.run(['prune'])).stdout, /Freed .* of images\./);
  assert.deepEqual([storedImages(box), fs.readdirSync(`${state}/images/names`)], [[], []]);
  await output(box, base.name, 'test ! -d /locked');
});

once('a preset takes its agent from the image, or else from the host', async (t) => {
  const box = scratch(t);
  box.configure('[presets.greet]\ncommand = ["greet"]\n[presets.own]\ncommand = ["own"]\n');
  const script = withMode(0o755, '#!/bin/sh\necho "$GREETING from the host"');
  plant(box.env.HOME, { '.local/bin/greet': script, '.local/bin/own': script });
  for (const [name, said] of Object.entries({ greet: 'hello\n', own: 'hello from the host\n' })) {
    const { stdout, stderr } = await box.run([name, '--image', base.name]);
    assert.equal(stdout, said, stderr);
  }
});

once("what is preloaded under gVisor asks for nothing of a newer image's glibc", () => {
  const shim = path.join(BUILD, 'supervisor/run/init/jailbox-stat.so');
  const versions = fs.readFileSync(shim, 'latin1').match(/GLIBC_[\w.]+/g);
  assert.ok(versions.length > 0);
  for (const version of versions) assert.match(version, /^GLIBC_2\.(\d|1[0-7])(\.|$)/);
});

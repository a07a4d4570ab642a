import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';

import { link, snapshot } from './support/files.mjs';
import { runIn } from './support/run.mjs';
import { scratch } from './support/scratch.mjs';
import { WRITE, assertFails, liveRun, output } from './support/stage.mjs';
import { bannerLines, install } from './support/tools.mjs';

const PNPM = createRequire(import.meta.url).resolve(`@pnpm/exe.linux-${process.arch}/pnpm`);

test('a cache can be used and added to, and nothing flows back', async (t) => {
  // Packages put the stage on an overlay of its own.
  const box = scratch(t, { 'node_modules/p/index.js': 'staged\n' });
  install(box, {
    '.npm/_cacache/content-v2/a': 'a\n',
    '.npm/_cacache/content-v2/b': 'b\n',
    'go/pkg/mod/m@v1/c': 'c\n',
    '.cache/go-build/object': 'HIDDEN',
  });
  const before = snapshot(box.env.HOME);
  const change = `cat node_modules/p/* ~/go/pkg/mod/*/c; cd ~/.npm/_cacache/content-v2; cat a b
    echo changed >> a; rm b; echo new > new; rm -r ~/go/pkg/mod/*; chmod 0 ~/go/pkg/mod; ls ~/.cache`;
  const { stdout, stderr } = await runIn(box, WRITE, change);
  assert.equal(stdout, 'staged\nc\na\nb\n', stderr);
  assert.deepEqual(bannerLines(stderr, 'Caches'), ['npm, Go (nothing flows back)']);
  assert.deepEqual(snapshot(box.env.HOME), before);

  const all = 'cat ~/.npm/_cacache/content-v2/*';
  install(box, { '.npm/_cacache/content-v2/later': 'later\n' });
  assert.equal(await output(box, [], `${all}; ls ~/go/pkg/mod`), 'a\nchanged\nlater\nnew\n');
  assert.equal(await output(box, ['--profile', 'other'], all), 'a\nb\nlater\n');
  await assertFails(box, ['--no-caches'], all, /No such file/);
});

test('runs that share a home at one time each have a layer', async (t) => {
  const box = scratch(t);
  install(box, { '.m2/repository/a': 'a\n' });
  const first = await liveRun(box, []);
  await first.ask('echo first > ~/.m2/repository/b');
  const second = 'cd ~/.m2/repository; cat *; echo second > b';
  assert.equal(await output(box, [], second), 'a\n');
  assert.equal(await first.ask('cat ~/.m2/repository/*'), 'a\nfirst\n');
  await first.finish();
});

test('what was added is dropped after a power cut, and kept after a kill', async (t) => {
  const box = scratch(t);
  install(box, { '.m2/repository/a': 'a\n' });
  const { stderr } = await runIn(box, [], 'echo b > ~/.m2/repository/b');
  const mark = `${/private, kept in (.*)\/home$/m.exec(stderr)[1]}/caches/1/unsynced`;
  const marked = () => fs.lstatSync(mark, { throwIfNoEntry: false }) && fs.readlinkSync(mark);
  assert.equal(marked(), undefined);
  const live = await liveRun(box, []);
  await live.ask('true');
  const boot = marked();
  assert.equal(`${boot}\n`, fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'));
  await live.finish();

  const read = () => runIn(box, [], 'cat ~/.m2/repository/*');
  fs.symlinkSync(boot, mark);
  assert.equal((await read()).stdout, 'a\nb\n');
  fs.symlinkSync('an earlier boot', mark);
  const after = await read();
  assert.match(after.stderr, /the machine went down .* start afresh/);
  assert.deepEqual([after.stdout, marked()], ['a\n', undefined]);
});

test('a cache is found where a variable or a link has moved it', async (t) => {
  const box = scratch(t, {
    '../disk/uv/archive-v0/a': 'uv\n',
    '../disk/cargo/registry/a': 'cargo\n',
    '../disk/cache/composer/files/a': 'composer\n',
  });
  install(box, { '.cache': link(box.path('../disk/cache')) });
  const env = { UV_CACHE_DIR: box.path('../disk/uv'), CARGO_HOME: box.path('../disk/cargo') };
  const before = snapshot(box.path('../disk'));
  const use = `for it in $UV_CACHE_DIR/archive-v0 \${CARGO_HOME:-~/.cargo}/registry ~/.cache/composer/files; do
    cat $it/a; touch $it/b; done; touch ~/.cache/own`;
  assert.equal(await output(box, [], use, { env }), 'uv\ncargo\ncomposer\n');
  assert.deepEqual(snapshot(box.path('../disk')), before);
});

test('a cache that cannot be mounted is named, and the others are there', async (t) => {
  const box = scratch(t);
  install(box, { '.npm/_cacache/content-v2/a': 'npm\n', '.m2/repository/inner/a': '' });
  // The kernel refuses a layer that has a mount of an outer namespace in it.
  const covered = 'mount -t tmpfs none ~/.m2/repository/inner && exec "$@"';
  const run = [box.program, 'run', '--', 'sh', '-c', 'cat ~/.npm/_cacache/content-v2/a'];
  const { stdout, stderr } = await box
    .spawn('unshare', ['-rm', 'sh', '-c', covered, '-', ...run])
    .exit();
  assert.equal(stdout, 'npm\n', stderr);
  assert.match(stderr, /goes without the packages in \S+\.m2\/repository \(/);
  assert.deepEqual(bannerLines(stderr, 'Caches'), ['npm (nothing flows back)']);
});

test('a cache that the user shares is shared as they say', async (t) => {
  const box = scratch(t);
  install(box, { '.npm/_cacache/content-v2/a': '' });
  await output(box, ['--mount', '~/.npm:rw'], 'touch ~/.npm/_cacache/content-v2/b');
  assert.ok(fs.existsSync(`${box.env.HOME}/.npm/_cacache/content-v2/b`));
});

test('no record of where a package came from is in sight, nor can be brought back', async (t) => {
  const box = scratch(t);
  const packages = [
    '.cache/pnpm/v11/metadata/registry.npmjs.org/a',
    '.cache/uv/archive-v0/a',
    '.cache/uv/wheels-v5/pypi/a',
    '.cargo/registry/index/index.crates.io-1949/a',
    '.gradle/caches/modules-2/metadata-2.106/a',
    '.local/share/pnpm/store/v10/files/a',
    '.npm/_cacache/content-v2/a',
    'go/pkg/mod/cache/download/a',
  ];
  const records = [
    '.cache/pip/http-v2/a',
    '.cache/pnpm/dlx/a',
    '.cache/pnpm/metadata-v1.3/npm.example/a',
    '.cache/pnpm/v11/metadata/npm.example/a',
    '.cache/uv/git-v0/a',
    '.cache/uv/sdists-v9/editable/a',
    '.cache/uv/simple-v16/index/a',
    '.cache/yarn/v6/a/.yarn-metadata.json',
    '.cargo/git/db/a/FETCH_HEAD',
    '.cargo/registry/index/cargo.example-1/config.json',
    '.gradle/caches/modules-2/metadata-2.106/resource-at-url.bin',
    '.local/share/pnpm/store/v10/https+npm.example/a',
    '.npm/_cacache/index-v5/a',
    '.nuget/packages/a/1/.nupkg.metadata',
    'go/pkg/mod/cache/vcs/a/config',
  ];
  const saying = (text, names) => Object.fromEntries(names.map((it) => [it, text]));
  install(box, { ...saying('SEEN', packages), ...saying('HIDDEN', records) });
  const search = 'cd; grep -RlE "SEEN|HIDDEN" . | cut -c3- | LC_ALL=C sort';
  const all = packages.map((it) => `${it}\n`).join('');
  const run = await liveRun(box, []);
  assert.equal(await run.ask(`(${search})`), all);
  install(box, { '.cache/uv/wheels-v5/index/a': 'HIDDEN' });
  await run.ask(
    'mkdir ~/.npm/_cacache/index-v5 ~/go/pkg/mod/cache/vcs; rmdir ~/go/pkg/mod/cache/vcs',
  );
  assert.equal(await run.ask(`(${search})`), all);
  await run.finish();
  assert.equal(await output(box, [], search), all);
});

test('npm installs from its cache, without the address that it was filled from', async (t) => {
  const box = scratch(t, { '../package/package.json': '{"name":"one","version":"1.0.0"}' });
  const tarball = execFileSync('tar', ['-cz', '-C', box.root, 'package']);
  const server = http.createServer((_, response) => response.end(tarball)).listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  const npm = 'npm --no-audit --no-update-notifier --registry http://127.0.0.1:1';
  const fill = `${npm} cache add http://127.0.0.1:${server.address().port}/HIDDEN/one.tgz
    grep -rl HIDDEN ~/.npm/_cacache`;
  assert.match((await box.spawn('sh', ['-c', fill]).exit()).stdout, /index-v5/);

  const root = { dependencies: { one: '1.0.0' } };
  const one = {
    version: '1.0.0',
    resolved: 'http://127.0.0.1:1/one.tgz',
    integrity: `sha512-${createHash('sha512').update(tarball).digest('base64')}`,
  };
  const lock = { lockfileVersion: 3, packages: { '': root, 'node_modules/one': one } };
  box.plant({ 'package.json': JSON.stringify(root), 'package-lock.json': JSON.stringify(lock) });
  const use = `${npm} ci --offline >&2; ls node_modules; grep -rl HIDDEN ~ || true`;
  assert.equal(await output(box, [...WRITE, '--network', 'none'], use), 'one\n');
});

test('a cache stays out if a registry may have repeated a token in it', async (t) => {
  const box = scratch(t);
  install(box, { '.npm/_cacache/content-v2/a': 'npm\n', '.m2/repository/a': 'maven\n' });
  const read = (env) => runIn(box, [], 'cat ~/.npm/_cacache/*/a ~/.m2/repository/a', { env });
  const maven = (url) =>
    `<settings xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><url>${url}</url></settings>`;
  install(box, {
    '.npmrc':
      'registry=https://npm.example/api/npm-virtual/\r\n//npm.example/:_authToken=a1b2c3d4e5f6g7',
    '.m2/settings.xml': maven('https://maven.example/repositories/public'),
  });
  assert.equal((await read()).stdout, 'npm\nmaven\n');
  const told = await read({ npm_config_registry: 'https://npm.example/?key=a' });
  assert.equal(told.stdout, 'maven\n');
  assert.match(told.stderr, /without npm's cache, as an address in npm_config_registry may hold/);
  for (const url of ['me:secret@a.example/', 'a.example/x7Kq2mPz9RtVw4/', 'a.example/${TOKEN}/']) {
    install(box, {
      '.npmrc': `@a:registry=https://${url}`,
      '.m2/settings.xml': maven(`https://${url}`),
    });
    assert.equal((await read()).stdout, '', url);
  }
});

test('a token that some other project has left among the packages is out of sight', async (t) => {
  const box = scratch(t);
  const records = (name, url) => ({
    [`.npm/_cacache/content-v2/sha512/ab/cd/${name}`]: JSON.stringify({
      homepage: 'https://a.example/?from=npm',
      versions: { 1: { dist: { tarball: `${url}/a-1.tgz` } } },
    }),
    [`.m2/repository/org/a/1/${name}.pom.lastUpdated`]: `${url.replace(':', '\\:')}/.lastUpdated=1700000000000`,
    [`.local/share/pnpm/store/v${name.length}/index.db`]: `\0sha512-A==\t${url}/a-1.tgzsha512-EWNUl1IGvR7XNh\0`,
  });
  const plain = records('plain', 'https://packages.example/SEEN');
  const secret = (name) => records(name, 'https://packages.example/x7Kq2mPz9RtVw4/SEEN');
  install(box, { '.local/share/pnpm/store/v5/files/a': '', '.npm/_cacache/tmp/a': '' });
  install(box, { ...plain, ...secret('hush'), '.bun/install/cache/1.npm': 'SEEN' });
  const seen = async () =>
    (await output(box, [], 'cd; grep -Rl SEEN . | cut -c3-')).trim().split('\n').sort();
  assert.deepEqual(await seen(), Object.keys(plain).sort());

  // From what the last start has noted, and then with news.
  await setTimeout(2100);
  await seen();
  assert.deepEqual(await seen(), Object.keys(plain).sort());
  install(box, { ...secret('new'), '.npm/_cacache/tmp/b': '' });
  assert.deepEqual(await seen(), Object.keys(plain).sort());
});

test("settings that call another folder pnpm's store do not bring it in", async (t) => {
  const box = scratch(t, { npmrc: 'store-dir=~/papers' });
  install(box, {
    '.npmrc': link(box.path('npmrc')),
    'papers/v2/index': 'HIDDEN',
    'papers/a': 'HIDDEN',
  });
  assert.equal(await output(box, [], 'grep -Rs HIDDEN ~ || true'), '');
  install(box, { 'papers/v10/files/a': 'package\n' });
  assert.equal(
    await output(box, [], 'cat ~/papers/v10/files/a; ls ~/papers'),
    'package\nv10\nv2\n',
  );
});

const STORES = {
  'its usual place': {},
  'a place that its settings name': {
    '../config/pnpm/config.yaml': '\uFEFFstoreDir: "~/odd store" # Mine.\r\n',
  },
};

for (const [where, settings] of Object.entries(STORES)) {
  test(`pnpm adds inside to what it installed outside, with its store in ${where}`, async (t) => {
    const box = scratch(t, { 'package.json': '{}' });
    for (const name of ['one', 'two']) {
      box.plant({ '../package/package.json': JSON.stringify({ name, version: '1.0.0' }) });
      execFileSync('tar', ['-czf', box.path(`${name}.tgz`), '-C', box.root, 'package']);
    }
    const program = { '.local/share/pnpm/pnpm': (file) => fs.copyFileSync(PNPM, file) };
    install(box, { ...settings, ...program }, '.local/share/pnpm');
    const add = (name) => `pnpm add --offline --registry http://127.0.0.1:1 ./${name}.tgz`;
    const outside = await box.spawn('sh', ['-c', add('one')]).exit();
    assert.equal(outside.status, 0, outside.stderr);
    const listing = () => execFileSync('find', [box.env.HOME, '-printf', '%p %s %T@\n']).toString();
    const before = listing();
    const flags = [...WRITE, '--network', 'none'];
    assert.equal(await output(box, flags, `${add('two')} >&2; ls node_modules`), 'one\ntwo\n');
    assert.equal(listing(), before);
  });
}

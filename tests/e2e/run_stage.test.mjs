import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { link, numbered, snapshot, withMode } from './support/files.mjs';
import { runIn, startRun } from './support/run.mjs';
import { scratch } from './support/scratch.mjs';
import { BARE_TOKEN, SETTINGS, TOKEN } from './support/secrets.mjs';
import { WRITE, assertFails, liveRun, output, stageFolder, stageHolds } from './support/stage.mjs';
import { until } from './support/wait.mjs';

const PACKAGES = {
  'node_modules/left/index.js': 'left\n',
  'node_modules/left/test/key.pem': 'its own\n',
  'node_modules/.bin/tool': link('../left/tool.sh'),
  'node_modules/left/tool.sh': withMode(0o755, '#!/bin/sh\necho tool\n'),
};

// Without packages a stage is a plain folder, and with them an overlay.
const KINDS = { plain: {}, layered: PACKAGES };

function saveByRename(box, name, text) {
  fs.writeFileSync(box.path('../saving'), text);
  fs.renameSync(box.path('../saving'), box.path(name));
}

const shows = (run, script, text) => until(async () => (await run.ask(script)) === text);

for (const [kind, packages] of Object.entries(KINDS)) {
  test(`a ${kind} stage keeps the agent's work, and the project stays untouched`, async (t) => {
    const box = scratch(t, { 'src/a': 'a', 'lib/b': 'b', keep: 'old', ...packages });
    const before = snapshot(box.project);
    const script = 'rm -rf src; mv lib moved; printf new >> keep; mkdir build; echo o > build/o';
    const { stderr } = await runIn(box, WRITE, script);
    assert.match(stderr, /Stage +default, a copy of .*changes wait/);
    assert.deepEqual(snapshot(box.project), before);
    const seen = await output(box, [], 'cat moved/b keep build/o; test ! -e src');
    assert.equal(seen, 'boldnewo\n');
    await assertFails(box, [], 'echo > keep', /Read-only file system/);
  });

  test(`a ${kind} stage follows the buyer's saves, but for what the agent changed`, async (t) => {
    const box = scratch(t, { a: '1', both: '1', 'dir/gone': '1', '.env': 'HIDDEN', ...packages });
    const run = await liveRun(box);
    await run.ask('printf agent > both');
    for (const text of ['2', '3']) {
      saveByRename(box, '.env', `HIDDEN ${text}`);
      box.plant({ '.env.local': 'HIDDEN', 'config.py': SETTINGS, both: 'buyer' });
      fs.linkSync(box.path('.env'), box.path(`twin${text}`));
      fs.rmSync(box.path('dir'), { recursive: true });
      box.plant({ 'dir/deep/new': text });
      saveByRename(box, 'a', text);
      await shows(run, 'cat a dir/deep/new both; ls dir', `${text}${text}agentdeep\n`);
    }
    assert.equal(await run.ask(`grep -rl -e HIDDEN -e ${TOKEN} .`), '');
    assert.equal(await run.ask('printf + >> a; cat a'), '3+');
    assert.doesNotMatch((await run.finish()).stderr, /warning/);
  });

  test(`no line of the agent's is lost to the saves that a ${kind} stage follows`, async (t) => {
    const names = Array.from({ length: 40 }, (_, n) => `f${n}`);
    const box = scratch(t, { ...numbered(40, (n) => [names[n], 'base\n']), ...packages });
    const run = await liveRun(box);
    let round = 0;
    const save = () => names.forEach((name) => saveByRename(box, name, `save ${++round}\n`));
    const saving = setInterval(save, 20);
    t.after(() => clearInterval(saving));
    await run.ask('echo agent >> f0; until grep -q save f39; do :; done');
    await run.ask('for n in $(seq 39); do echo agent >> f$n; sleep 0.01; done');
    clearInterval(saving);
    await run.finish();
    const lines = await output(box, [], `grep -c agent ${names.join(' ')} | grep -c :1`);
    assert.equal(lines, '40\n');
  });

  test(`a write to a file that a save has just replaced is kept in a ${kind} stage`, async (t) => {
    const box = scratch(t, { a: 'one\ntwo\nthree\n', ...packages });
    const run = await liveRun(box);
    const old = fs.openSync(path.join(stageFolder(box), 'data/upper/a'));
    t.after(() => fs.closeSync(old));
    saveByRename(box, 'a', 'buyer\ntwo\nthree\n');
    await until(() => fs.existsSync(path.join(stageFolder(box), 'data/replaced')));
    await until(() => fs.readFileSync(path.join(stageFolder(box), 'data/upper/a'))[0] === 0x62);
    // As an open() does that had found the name before the save.
    fs.appendFileSync(`/proc/self/fd/${old}`, 'agent\n');
    await shows(run, 'tail -n 1 a', 'agent\n');
    await run.finish();
    assert.equal((await box.run(['apply', '--yes'])).status, 0);
    assert.equal(box.read('a'), 'buyer\ntwo\nthree\nagent\n');
  });
}

test('packages are linked, and a write to one never reaches the project', async (t) => {
  const large = Buffer.alloc(5 << 20, 'x');
  const box = scratch(t, {
    ...PACKAGES,
    'node_modules/.env': 'HIDDEN',
    'data.bin': withMode(0o444, large),
  });
  const before = snapshot(box.project);
  const { stdout, stderr } = await box.run(['run', '--', 'node_modules/.bin/tool']);
  assert.equal(stdout, 'tool\n', stderr);
  for (const name of ['node_modules/left/index.js', 'data.bin']) {
    assert.equal(fs.statSync(box.path(name)).nlink, 2, name);
  }
  const script = `cat node_modules/left/test/key.pem; test ! -e node_modules/.env
    chmod +w data.bin; echo more | tee -a data.bin >> node_modules/left/index.js; chmod 600 node_modules/left/tool.sh`;
  assert.equal(await output(box, WRITE, script), 'its own\n');
  box.plant({ 'node_modules/right/index.js': 'right\n' });
  assert.equal(await output(box, [], 'cat node_modules/*/index.js'), 'left\nmore\nright\n');
  fs.rmSync(box.path('node_modules/right'), { recursive: true });
  await output(box, WRITE, 'rm -rf node_modules');
  await output(box, [], 'test ! -e node_modules');
  assert.deepEqual(snapshot(box.project), before);
});

test('what the buyer writes in place never reaches a live stage unscanned', async (t) => {
  const lock = 'node_modules/.package-lock.json';
  const box = scratch(t, { ...PACKAGES, [lock]: '{}\n', 'logs/app': Buffer.alloc(5 << 20, '\n') });
  const run = await liveRun(box);
  for (const name of [lock, 'logs/app']) fs.appendFileSync(box.path(name), SETTINGS);
  box.plant({ saved: 'yes' });
  await shows(run, 'cat saved', 'yes');
  assert.equal(await run.ask(`grep -rl ${TOKEN} .; ls logs`), 'app\n');
  await run.finish();
  const { stdout, stderr } = await runIn(
    box,
    [],
    `grep -rl -e ${TOKEN} .; grep -c STANDIN ${lock}`,
  );
  assert.match(stdout, /^[1-9]\n$/);
  assert.match(stderr, /Left out +logs\/app \(/);
  assert.match(stderr, /Replaced +node_modules\/\.package-lock\.json \(/);
});

test('after a power cut, no emptied file lands unasked', async (t) => {
  const box = scratch(t, { given: 'text', edited: 'text' });
  await output(box, WRITE, 'echo more >> edited');
  const data = (name) => path.join(stageFolder(box), 'data', name);
  assert.equal(fs.statSync(data('unsynced')).size, 0);
  fs.writeFileSync(data('unsynced'), 'an earlier boot\0given\0');
  for (const name of ['upper/given', 'upper/edited']) {
    fs.truncateSync(data(name));
    fs.utimesSync(data(name), 1000, 1000);
  }
  const { status, stderr } = await box.run(['apply', '--yes']);
  assert.equal(status, 1);
  assert.match(stderr, /^[^\n]*left edited: flagged: .*power cut\n$/);
  assert.deepEqual([box.read('given'), box.read('edited')], ['text', 'text']);
  assert.equal(await output(box, [], 'cat given'), 'text');
});

test('work that a reboot finds unsynced is named until the next start', async (t) => {
  const box = scratch(t, { edited: 'text' });
  await output(box, WRITE, 'echo more >> edited');
  const list = path.join(stageFolder(box), 'data/unsynced');
  // As a stager leaves it that is killed before its sync has ended. A review makes up for that.
  fs.writeFileSync(list, `${fs.readFileSync('/proc/sys/kernel/random/boot_id')}\0edited\0`);
  assert.match((await box.run(['diff'])).stdout, /^\+textmore$/m);
  assert.equal(fs.statSync(list).size, 0);

  fs.writeFileSync(list, 'an earlier boot\0edited\0');
  await box.run(['stages']);
  const summary = async () => (await box.run(['diff', '--stat'])).stdout;
  assert.match(await summary(), /edited: .*data\/aside/);
  assert.match((await runIn(box, WRITE, 'true')).stderr, /edited has left the stage/);
  assert.doesNotMatch(await summary(), /edited/);
});

test('secrets are left out under every name, and named', async (t) => {
  const box = scratch(t, {
    '.env': 'HIDDEN',
    '#.env#': 'HIDDEN',
    'a/.jailbox-0123456789abcdef.tmp': 'HIDDEN',
    '..env.swp': 'HIDDEN',
    'a/.aws/credentials': 'HIDDEN',
    'a/.env.local': link('../settings'),
    settings: 'HIDDEN',
    'notes/plan': 'HIDDEN',
    'config.py': BARE_TOKEN,
    'b/.env': 'allowed\n',
    '.env.example': 'example\n',
  });
  fs.linkSync(box.path('.env'), box.path('twin'));
  const flags = ['--exclude', 'notes', '--allow', 'b/.env'];
  const { stdout, stderr } = await runIn(box, flags, 'grep -rh . . | sort');
  assert.equal(stdout, 'allowed\nexample\n');
  assert.match(stderr, /Left out +#\.env#, \.\.env\.swp, a/);
  assert.match(stderr, /Left out +config\.py \(github-token, line 2\)/);
  assert.equal(await output(box, ['--allow', 'config.py'], 'cat config.py'), BARE_TOKEN);
  await assertFails(box, [], 'cat config.py', /No such file/);
});

test('a project with more secrets than could be masked starts', async (t) => {
  const files = numbered(340, (n) => [`packages/${n}/config/.env`, 'A=HIDDEN']);
  const box = scratch(t, files);
  assert.equal(await output(box, WRITE, 'grep -rL HIDDEN . | wc -l'), '340\n');
});

test('a named stage stands apart, is refreshed only at a start, and has one user', async (t) => {
  const box = scratch(t, { a: '1' });
  const named = await liveRun(box, [...WRITE, '--stage', 'fix']);
  const [first, second] = [await liveRun(box), await liveRun(box)];
  assert.match(second.stderr, /the stage default of .* is in use, so this one is default-2/);
  await assertFails(box, ['--stage', 'fix'], 'true', /the stage fix of .* is in use/);
  await named.ask('touch mine');
  box.plant({ a: '2' });
  for (const run of [first, second]) await shows(run, 'cat a; ls', '2a\n');
  assert.equal(await named.ask('cat a'), '1');
  await named.kill();
  assert.equal(await output(box, ['--stage', 'fix'], 'cat a; ls'), '2a\nmine\n');
  for (const name of [' ', '../x', 'a b']) {
    assert.equal((await runIn(box, [`--stage=${name}`], 'true')).status, 2, name);
  }
  assert.equal((await runIn(box, ['--stage', 'fix', '--direct'], 'true')).status, 2);
});

test('a second run builds only what the buyer has changed', async (t) => {
  const Makefile = 'all: a.out b.out\n%.out: %.in\n\t@cp $< $@; echo $@\n';
  const box = scratch(t, { Makefile, 'a.in': 'a', 'b.in': 'b' });
  assert.equal(await output(box, WRITE, 'make -s'), 'a.out\nb.out\n');
  assert.equal(await output(box, WRITE, 'make -s'), '');
  // As a save that was made while the agent built from the bytes before it.
  box.plant({ 'b.in': 'saved' });
  fs.utimesSync(box.path('b.in'), 1000, 1000);
  assert.equal(await output(box, WRITE, 'make -s; cat b.out'), 'b.out\nsaved');
});

test('links, FIFOs and locked folders in a stage lead no refresh astray', async (t) => {
  const files = ['linked/f', 'locked/f', 'pipe', 'leak', 'free'];
  const box = scratch(t, { ...numbered(5, (n) => [files[n], '1']), '../outside/f': 'outside' });
  const outside = box.path('../outside');
  await output(
    box,
    WRITE,
    `rm -r linked pipe leak; ln -s ${outside} linked; ln -s /workspace/free leak; mkfifo pipe
    mkdir -p .jailbox-incoming/x ${'d/'.repeat(200)}; chmod 0 locked`,
  );
  box.plant(numbered(5, (n) => [files[n], '2']));
  // Under gVisor, a FIFO lasts only as long as its run.
  const script =
    'test ! -e .jailbox-incoming; chmod 700 locked; test ! -f pipe -a -L linked -a -L leak; cat free locked/f';
  // Once the folder is open, the live stage may catch up before it is read.
  assert.match(await output(box, WRITE, script), /^2[12]$/);
  assert.equal(await output(box, [], 'cat locked/f'), '2');
  assert.equal(box.read('../outside/f'), 'outside');
});

test('a start that is killed at any moment leaves a stage that the next can use', async (t) => {
  const version = (text) => numbered(300, (n) => [`d${n % 9}/f${n}`, `${text}\n`]);
  const box = scratch(t, { ...version('first'), ...PACKAGES });
  for (const text of ['first', 'second', 'third']) {
    box.plant(version(text));
    const run = startRun(box, WRITE, ['cat']);
    await run.until(() => stageHolds(box, 'd0/f0', `${text}\n`));
    await run.kill();
    box.plant(version(`after ${text}`));
    const seen = await output(box, WRITE, `cat d*/* | uniq; echo ${text} >> own; cat own`);
    assert.match(seen, new RegExp(`^after ${text}\nfirst\n`));
  }
});

test('a stage of a later format is left alone', async (t) => {
  const box = scratch(t, { a: '1' });
  await output(box, WRITE, 'echo work > b');
  fs.writeFileSync(path.join(stageFolder(box), 'stage.json'), '{"format":2}');
  await assertFails(box, WRITE, 'true', /format that this jailbox does not know/);
  fs.rmSync(path.join(stageFolder(box), 'stage.json'));
  await assertFails(box, WRITE, 'true', /stage.json is damaged/);
  assert.equal(fs.readFileSync(path.join(stageFolder(box), 'data/upper/b'), 'utf8'), 'work\n');
});

test('a writable share that holds a repository is staged too', async (t) => {
  const box = scratch(t, { '../lib/a': 'old', '../lib/.env': 'HIDDEN' });
  await box.spawn('git', ['init', '-q', '../lib']).exit();
  const flags = ['--mount', '../lib:rw'];
  const plant = 'mkdir -p ../lib/.git/hooks; echo x > ../lib/.git/hooks/x; printf new > ../lib/a';
  await output(box, flags, `${plant}; test ! -e ../lib/.env`);
  assert.equal(await output(box, flags, 'cat ../lib/a'), 'new');
  assert.deepEqual([box.read('../lib/a'), box.exists('../lib/.git/hooks/x')], ['old', false]);
  await assertFails(box, ['--mount', '../lib/.git:rw'], 'true', /your git would obey/);
  await output(box, [...flags, '--no-protect-git'], plant);
  assert.deepEqual([box.read('../lib/a'), box.exists('../lib/.git/hooks/x')], ['new', true]);
});

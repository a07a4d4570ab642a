// Stand-ins in a stage.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { sessions } from './support/log.mjs';
import { apply, commitAll, inStage, jailbox, lines, waiting } from './support/review.mjs';
import { scratch } from './support/scratch.mjs';
import { BARE_TOKEN, SETTINGS, TOKEN, outline } from './support/secrets.mjs';
import { WRITE, liveRun, output, state } from './support/stage.mjs';
import { until } from './support/wait.mjs';

const FILE = SETTINGS + lines(20);
const ENV = 'DEBUG=true\nDB_USER=HIDDEN\n';

function assertUntold(...texts) {
  assert.doesNotMatch(texts.join(), new RegExp(`HIDDEN|${TOKEN.slice(4, 14)}`));
}

test('each kind of file is replaced in its own way, and named', async (t) => {
  const plain = { '.env.test': 'DB=test_db\n', '.yarnrc.yml': 'nodeLinker: node-modules\n' };
  const box = scratch(t, plain);
  commitAll(box);
  const npmrc = 'fund=false\n//r.test/:_authToken=HIDDEN\n';
  box.plant({ '.env': ENV, '.npmrc': npmrc, 'a.py': SETTINGS, bare: BARE_TOKEN, id_rsa: 'HIDDEN' });
  fs.linkSync(box.path('.env'), box.path('twin'));
  const { stdout, stderr } = await inStage(box, 'LC_ALL=C; for f in .[eny]* *; do cat $f; done');
  assert.equal(
    outline(stdout),
    `DEBUG=true\nDB_USER=@\nDB=test_db\nfund=false\n//r.test/:_authToken=@\n` +
      `nodeLinker: node-modules\nDEBUG = True\nGITHUB = "@"\n`,
  );
  const replaced = /Replaced\W+\.env \(1 value\)[^]*Replaced\W+a\.py \(github-token, line 2\)/;
  assert.match(stderr, replaced);
  assert.match(stderr, /Left out +bare \(github-token, line 2\)/);
  assert.match(sessions(box)[0].lines.join(), replaced);
  assert.deepEqual(await waiting(box), {});
  assert.equal(await output(box, ['--allow', '.env'], 'cat .env'), ENV);
  assertUntold(await output(box, WRITE, 'grep -r . --exclude-dir=.git'));
  const search = await box.spawn('grep', ['-rlE', `HIDDEN|${TOKEN}`, state(box)]).exit();
  assert.equal(search.stdout, '');
});

test('an edit elsewhere lands and merges with the value in place, and can be undone', async (t) => {
  const box = scratch(t, { 'a.py': FILE });
  await inStage(box, 'sed -i s/True/False/ a.py; mv a.py b.py');
  box.plant({ 'a.py': `${FILE}yours\n` });
  const patch = (await jailbox(box, ['diff'])).said;
  assert.match(outline(patch), /\+DEBUG = False\n GITHUB = "@"/);
  const { said } = await apply(box);
  assert.match(said, /a\.py -> b\.py .*merged with your edits, 1 stand-in gets its value back/);
  assert.equal(box.read('b.py'), `${FILE}yours\n`.replace('True', 'False'));
  const landed = (await jailbox(box, ['diff'])).said;
  const next = await output(box, WRITE, 'cat b.py');
  await jailbox(box, ['undo', '--yes']);
  assert.equal(box.read('a.py'), `${FILE}yours\n`);
  assert.deepEqual(Object.keys(await waiting(box)), ['b.py']);
  await jailbox(box, ['discard', '--yes', 'b.py']);
  const discarded = await output(box, WRITE, 'cat a.py');
  assertUntold(patch, said, landed, next, discarded, ...sessions(box).flatMap((it) => it.lines));
});

test('a line with a stand-in lands only by its own yes, and only in its own file', async (t) => {
  const box = scratch(t, { 'a.py': FILE, 'b.py': FILE, '.env': ENV });
  await inStage(
    box,
    `sed -i 's/GITHUB/FORGE/; s/^20$/last/' a.py; sed -i 's/."$/"/' b.py; cp a.py copy.py
     mv .env notes`,
    ['--standard'],
  );
  const files = await waiting(box);
  assert.match(files['a.py'].flags.join(), /changes or removes a line on which a stand-in/);
  assert.match(files['b.py'].barred, /line 2 is damaged/);
  assert.match(files['copy.py'].barred, /is not one of this file's/);
  assert.match(files.notes.barred, /line 2 stands where its value would no longer be hidden/);
  await apply(box, ['b.py', 'copy.py', 'notes'], { status: 1 });
  assert.deepEqual(fs.readdirSync(box.project).sort(), ['.env', 'a.py', 'b.py']);
  assert.equal(box.read('a.py') + box.read('b.py') + box.read('.env'), FILE + FILE + ENV);

  const { said } = await jailbox(box, ['review'], { input: ['r', 'n', 'y'] });
  assert.equal(box.read('a.py'), FILE.replace('\n20\n', '\nlast\n'));
  await apply(box, ['a.py']);
  assert.equal(box.read('a.py'), FILE.replace('\n20\n', '\nlast\n').replace('GITHUB', 'FORGE'));
  assertUntold(said);
});

test("the buyer's saves arrive with stand-ins, and a changed value is the one that stays", async (t) => {
  const box = scratch(t, { '.env': ENV, 'a.py': lines(3) });
  const run = await liveRun(box);
  await run.ask('echo PORT=1 >> .env');
  box.plant({ '.env': 'DEBUG=true\nDB_USER=HIDDEN2\n', '.env.local': ENV, 'a.py': FILE });
  fs.linkSync(box.path('.env'), box.path('twin'));
  await until(async () => (await run.ask('cat a.py')).includes('GITHUB'));
  await until(async () => (await run.ask('cat .env.local')).includes('DB_USER'));
  assertUntold(await run.ask('grep -r .'));
  await run.finish();
  fs.rmSync(box.path('twin'));
  await apply(box, ['.env']);
  assert.equal(box.read('.env'), 'DEBUG=true\nDB_USER=HIDDEN2\nPORT=1\n');
});

test('a secret that the agent has written stays its own', async (t) => {
  const box = scratch(t, {});
  await inStage(box, `printf 'A = 1\nT = "%s"\n' ${TOKEN} > a.py`, ['--standard']);
  await inStage(box, `grep -q ${TOKEN} a.py; sed -i s/T/U/ a.py`, ['--standard']);
  assert.equal(box.read('a.py'), `A = 1\nU = "${TOKEN}"\n`);
});

test("a stand-in never gets its namesake's value, and a new last line needs no yes", async (t) => {
  const users = `${SETTINGS}dev:\n  password: one\n${lines(9)}prod:\n  password: two`;
  const box = scratch(t, { 'a.yml': users, 'b.yml': users });
  await inStage(box, `sed -i '4h; 9G' a.yml; printf '\nmore\n' >> b.yml`);
  box.plant({ 'a.yml': `admin:\n  password: zero\n${users}` });
  assert.match((await apply(box, ['a.yml'], { status: 1 })).said, /could get another value/);
  await apply(box, [], { status: 1 });
  assert.equal(box.read('b.yml'), `${users}\nmore\n`);
});

test('in a subfolder, git stores a file that has the bytes of one beside it', async (t) => {
  const box = scratch(t, { 'web/a': 'a\n', 'api/b': 'same\n' });
  commitAll(box);
  const script = 'git show :api/b; echo same > b; git add b; git show :web/b';
  assert.match(await output(box, ['web', ...WRITE], script), /^.* outside the project\nsame\n$/);
});

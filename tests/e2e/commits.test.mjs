// How a stage's commits come over, and what a review learns from git.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { withMode } from './support/files.mjs';
import { COMMIT, USER, inside, onHost, repository, said } from './support/git.mjs';
import { lines } from './support/review.mjs';
import { startRun } from './support/run.mjs';
import { scratch } from './support/scratch.mjs';
import { WRITE, output } from './support/stage.mjs';
import { until } from './support/wait.mjs';

const APPLY = ['apply', '--yes'];
const UNDO = ['undo', '--yes'];
const SUBJECTS = 'git log --format=%s';
const STATE = `git status --porcelain; ${SUBJECTS}`;
const KEPT = 'jailbox/default/main';

test('the branch moves, what was uncommitted stays so, and undo moves it back', async (t) => {
  const box = repository(t, { b: '', c: '', staged: '', 'lib/x': 'x\n' });
  onHost(box, 'echo buyer > b; echo buyer > staged; git add staged');
  const script = `git mv lib src; git commit -qm moved; echo more >> a; git commit -qm second a
    echo agent > c`;
  await inside(box, WRITE, script);
  const before = onHost(box, STATE);
  assert.match(await said(box, ['diff', '--stat']), /moved\n +commit .* second/);
  assert.match(await said(box, ['apply', '--dry-run']), /main would gain 2 commits/);
  assert.equal(onHost(box, `${STATE}; git for-each-ref refs/jailbox`), before);

  const after = ' M b\n M c\nM  staged\nsecond\nmoved\nfirst\n';
  assert.match(await said(box, APPLY), /main gained 2 commits/);
  assert.equal(onHost(box, 'git diff-files --name-only'), 'b\nc\n');
  assert.equal(onHost(box, STATE), after);
  const [from, to] = onHost(box, 'git rev-parse HEAD~2 HEAD').match(/^.{8}/gm);
  assert.ok((await said(box, ['log'])).includes(`refs/heads/main ${from} -> ${to}`));
  assert.ok((await said(box, UNDO)).includes(`main back to ${from}`));
  assert.equal(onHost(box, STATE), before);
  await said(box, APPLY);
  assert.equal(onHost(box, `git fsck; ${STATE}`), after);
  await said(box, [...UNDO, 'a', '.']);
  assert.equal(onHost(box, STATE), before);
});

test("the buyer's newer commits are merged, and the next run starts from the merge", async (t) => {
  const box = repository(t);
  await inside(box, WRITE, COMMIT);
  onHost(box, 'echo b > b; git add b; git commit -qm buyer');
  assert.match(await said(box, APPLY), /by a merge/);
  const parents = `git status -s; ${SUBJECTS} --no-walk=unsorted HEAD^1 HEAD^2`;
  assert.equal(onHost(box, parents), 'buyer\nsecond\n');
  assert.equal(await output(box, WRITE, parents), 'buyer\nsecond\n');
  await said(box, UNDO);
  assert.equal(onHost(box, STATE), 'buyer\nfirst\n');
});

const OBSTACLES = {
  'the agent has rewritten its history': ['git commit -qa --amend -m second', 'true'],
  'the stage is on another branch': ['git switch -qc topic; git commit -qam second', 'true'],
  'you have checked out another branch': ['git commit -qam second', 'git switch -qc other'],
  'you have rewritten its history': ['git commit -qam second', 'git commit -q --amend -m new'],
  'you have staged a change to a': [
    'git commit -qam second',
    'cp a ../a; echo staged > a; git add a; cp ../a a',
  ],
  'a commit changes x.key': ['git rm -q --sparse --cached x.key; git commit -qam second', 'true'],
};

for (const [reason, [agent, buyer]] of Object.entries(OBSTACLES)) {
  test(`the changes land uncommitted if ${reason}`, async (t) => {
    const box = repository(t, { 'x.key': 'x' });
    await inside(box, WRITE, `echo more >> a; ${agent}`);
    onHost(box, buyer);
    const branchesAndIndex = 'git for-each-ref refs/heads; git ls-files -s';
    const before = onHost(box, branchesAndIndex);
    const { stdout, stderr } = await box.run(APPLY);
    assert.ok((stdout + stderr).includes(`stays where it is: ${reason}`), stdout + stderr);
    assert.equal(onHost(box, branchesAndIndex), before);
    assert.equal(box.read('a') + box.read('x.key'), 'a\nmore\nx');
    assert.equal(onHost(box, 'git for-each-ref --format="%(subject)" refs/jailbox'), 'second\n');
  });
}

test('the branch waits for a flagged file, and moves once that is accepted', async (t) => {
  const box = repository(t);
  await inside(box, WRITE, `${COMMIT}; echo x > .envrc`);
  assert.match(await said(box, APPLY, 1), /main stays where it is/);
  assert.equal(onHost(box, `${STATE} main; ${SUBJECTS} -1 ${KEPT}`), ' M a\nfirst\nsecond\n');
  await said(box, [...APPLY, '.envrc']);
  await said(box, APPLY);
  assert.equal(onHost(box, STATE), '?? .envrc\nsecond\nfirst\n');
});

test('a file that shows only between commits is listed and flagged', async (t) => {
  const box = repository(t);
  await inside(box, WRITE, `echo x > .envrc; ${COMMIT}; git rm -q .envrc; git commit -qm third`);
  assert.match(await said(box, ['diff', '--stat']), /\.envrc/);
  assert.match(await said(box, APPLY, 1), /a commit is flagged/);
  assert.equal(onHost(box, SUBJECTS), 'first\n');
});

test("commits that git's fsck refuses never reach the project", async (t) => {
  const box = repository(t);
  const script = `tree=$(printf '100644 blob %s\\t.git\\n' $(git rev-parse :a) | git mktree)
    git update-ref HEAD $(git commit-tree -p HEAD -m bad $tree); git rev-parse HEAD; echo > b`;
  const id = (await output(box, WRITE, script)).trim();
  const { stdout, stderr } = await box.run(APPLY);
  assert.match(stdout + stderr, /cannot come over.*hasDotgit/);
  assert.equal(
    onHost(box, `git cat-file -e ${id} || echo absent; ${STATE}`),
    'absent\n?? b\nfirst\n',
  );
});

test('a .git with a FIFO in it stalls neither a review nor a start', async (t) => {
  const box = repository(t);
  await inside(box, WRITE, `${COMMIT}; rm .git/config; mkfifo .git/config`);
  assert.match(await said(box, ['diff', '--stat']), /config is a FIFO/);
  onHost(box, 'git tag v1');
  assert.match((await inside(box, WRITE, 'true')).stderr, /config is a FIFO.*discard/);
});

test('other branches, tags and a stash come over under the name of the stage', async (t) => {
  const box = repository(t);
  const script = `git switch -qc topic; ${COMMIT}; git tag v1; git switch -q main
    echo >> a; git stash -q`;
  await inside(box, [...WRITE, '--stage', 'one'], script);
  await said(box, [...APPLY, '--stage', 'one']);
  assert.equal(
    onHost(box, 'git status -s; git for-each-ref --format="%(refname:short)"'),
    'main\njailbox/one/stash\njailbox/one/tags/v1\njailbox/one/topic\n',
  );
});

test("none of the buyer's hooks, filters or drivers runs for a review or an apply", async (t) => {
  const lines = 'one\n\n\n\n\ntwo\n';
  const box = repository(t, {
    a: lines,
    '.gitattributes': 'a filter=x merge=x\n',
  });
  const mark = box.path('.git/ran');
  const hook = withMode(0o755, `#!/bin/sh\ntouch ${mark}\n`);
  await inside(box, WRITE, COMMIT);
  onHost(box, 'sed -i s/one/1/ a; git commit -qam buyer');
  box.plant({
    '.git/hooks/post-index-change': hook,
    '.git/hooks/reference-transaction': hook,
  });
  for (const key of ['filter.x.clean', 'filter.x.smudge', 'merge.x.driver', 'core.fsmonitor']) {
    onHost(box, `git config ${key} 'touch ${mark}; cat'`);
  }
  await said(box, APPLY);
  await said(box, UNDO);
  assert.equal(onHost(box, `${SUBJECTS} -1 ${KEPT}`), 'second\n');
  assert.equal(box.exists('.git/ran'), false);
  onHost(box, 'git branch control');
  assert.equal(box.exists('.git/ran'), true);
});

test("what the buyer's git includes or runs is flagged", async (t) => {
  const old = ['team.inc', '.husky/pre-push', 'tools/clean.sh', 'tools/hook', 'tools/merge'];
  const box = repository(t, {
    ...Object.fromEntries(old.map((name) => [name, ''])),
    'team.inc': `[core]\nhooksPath = .husky/_\n[filter "x"]\nclean = sh tools/clean.sh %f
      [includeIf "onbranch:never"]\npath = later.inc\n`,
    'later.inc': '[mergetool "x"]\npath = tools/merge\n[include]\npath = missing.inc\n',
  });
  onHost(box, 'git config include.path ../team.inc; ln -s ../../tools/hook .git/hooks/pre-push');
  const flagged = [...old, 'later.inc', 'missing.inc'];
  await inside(box, WRITE, `for it in ${flagged.join(' ')} tools/other; do echo >> $it; done`);
  const output = await said(box, APPLY, 1);
  assert.equal(onHost(box, 'git status --porcelain'), '?? tools/other\n');
  for (const name of flagged) assert.ok(output.includes(name), name);
});

test('taking back what the buyer had not committed is flagged', async (t) => {
  const box = repository(t, { b: 'b\n' });
  box.plant({ a: 'a\nuncommitted\n', untracked: 'mine\n' });
  await inside(box, WRITE, 'git reset -q --hard; git clean -fq; echo other > b');
  await said(box, APPLY, 1);
  assert.equal(onHost(box, 'cat a untracked b'), 'a\nuncommitted\nmine\nother\n');
});

test('undo leaves a branch on which the buyer has committed since', async (t) => {
  const box = repository(t);
  await inside(box, WRITE, COMMIT);
  await said(box, APPLY);
  onHost(box, 'git commit -q --allow-empty -m buyer');
  assert.match(await said(box, UNDO, 1), /left the branch main: it has moved since/);
  assert.equal(onHost(box, STATE), ' M a\nbuyer\nsecond\nfirst\n');
});

test('a first commit, which changes no file, comes over and is undone', async (t) => {
  const box = scratch(t, { ...USER, a: 'a\n' });
  onHost(box, 'git init -q');
  await inside(box, WRITE, 'git add a; git commit -qm first');
  await said(box, APPLY);
  assert.equal(onHost(box, STATE), 'first\n');
  await said(box, UNDO);
  assert.equal(onHost(box, 'git status --porcelain; git branch'), '?? a\n');
});

test('under --standard, commits come over while the run goes on', async (t) => {
  const box = repository(t);
  const script = `${COMMIT}; read line; echo b > b; git add b; git commit -qm third`;
  const run = startRun(box, [...WRITE, '--standard'], ['sh', '-ec', script]);
  await until(() => onHost(box, SUBJECTS) === 'second\nfirst\n');
  run.type('');
  assert.equal((await run.exit()).status, 0);
  assert.equal(onHost(box, STATE), 'third\nsecond\nfirst\n');
  await said(box, UNDO);
  assert.equal(onHost(box, STATE), 'first\n');
});

test("a commit inside never takes back the buyer's commit to the same file", async (t) => {
  const box = repository(t, { a: lines(20) });
  await inside(box, WRITE, 'sed -i 1s/.*/agent/ a');
  onHost(box, 'sed -i 20s/.*/buyer/ a; git commit -qam buyer');
  const { stderr } = await inside(box, WRITE, 'git commit -qam second');
  assert.match(stderr, /has work of its own in a,/);
  assert.match(await said(box, APPLY), /by a merge/);
  assert.equal(
    onHost(box, 'git status -s; git show HEAD:a'),
    lines(20, { 1: 'agent', 20: 'buyer' }),
  );

  await inside(box, WRITE, 'echo agent > b');
  onHost(box, 'sed -i 10s/.*/buyer/ a; git commit -qam elsewhere');
  assert.equal(await output(box, WRITE, `git status -s; ${SUBJECTS} -1`), '?? b\nelsewhere\n');
});

test("the branch takes no commit that has passed by one of the buyer's filters", async (t) => {
  const box = repository(t, { '.gitattributes': '*.enc filter=rot\n' });
  onHost(box, 'git config filter.rot.clean "tr a-z n-za-m"');
  await inside(box, WRITE, COMMIT);
  assert.match(await said(box, APPLY), /main gained 1 commit/);
  await inside(box, WRITE, 'echo plain > x.enc; git add -A; git commit -qm third');
  assert.match(await said(box, APPLY), /stays where it is: a commit holds x.enc without .* rot/);
  assert.equal(onHost(box, STATE), '?? x.enc\nsecond\nfirst\n');
});

test('a change that was discarded does not reach the branch in a commit', async (t) => {
  const box = repository(t);
  await inside(box, WRITE, `echo bad > b; ${COMMIT}`);
  await said(box, ['discard', '--yes', 'b']);
  assert.match(await said(box, APPLY, 1), /b: you have discarded this change[^]*main stays/);
  assert.equal(onHost(box, STATE), ' M a\nfirst\n');
});

test('what an apply brings of git is shown first', async (t) => {
  const box = repository(t);
  const link = 'git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub';
  await inside(box, WRITE, `echo more >> a; git add a; ${link}; git commit -qm second`);
  assert.match(await said(box, [...APPLY, 'a']), /1 commit and 1 change[^]*sub shows only in/);

  await inside(
    box,
    WRITE,
    'git switch -qc side; git commit -q --allow-empty -m x; git switch -q -',
  );
  assert.match(await said(box, ['diff', '--stat']), /default: 1 other git ref\n/);
  assert.match(await said(box, ['diff']), /no file differs, but git in the stage has 1 other/);
});

test('a start mends a damaged .git that holds commits', async (t) => {
  const box = repository(t);
  await inside(box, WRITE, `git switch -qc side; ${COMMIT}; git switch -q main; rm .git/HEAD`);
  assert.equal(await output(box, WRITE, `git status -s; ${SUBJECTS} side`), 'second\nfirst\n');
});

const CLONE = `mkdir -p lib/vendor/p; cd lib; echo x > vendor/p/x; seq 600 | (cd vendor; xargs touch)
  git init -q; git add -A; git commit -qm inner`;

test('a clone that is excluded later, or removed, leaves the stage with its history', async (t) => {
  const box = repository(t);
  onHost(box, CLONE);
  const packs = 'ls; find /run/jailbox/git -name "*.pack" | wc -l';
  assert.equal(await output(box, WRITE, packs), 'a\nlib\n2\n');
  assert.equal(await output(box, [...WRITE, '--exclude', 'lib'], packs), 'a\n1\n');
  assert.equal(await output(box, WRITE, `cd lib; ${STATE}`), 'inner\n');
  onHost(box, 'rm -rf lib');
  const { stdout, stderr } = await inside(box, WRITE, 'ls');
  assert.equal(stdout, 'a\n');
  assert.match(stderr, /lib\/.git has left the stage/);
  assert.match(await said(box, ['diff', '--stat']), /^Stage default: no changes\n$/);
});

test('a dependency folder that a clone in the project tracks is source', async (t) => {
  const box = repository(t);
  onHost(box, CLONE);
  await inside(box, WRITE, 'echo y > lib/vendor/p/x');
  assert.equal(onHost(box, 'stat -c %h lib/vendor/p/x'), '1\n');
  await said(box, APPLY);
  assert.equal(box.read('lib/vendor/p/x'), 'y\n');
});

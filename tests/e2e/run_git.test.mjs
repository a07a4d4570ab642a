// Git inside a stage. commits.test.mjs has what comes over.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { link, snapshot, withMode } from './support/files.mjs';
import { COMMIT, USER, inside, onHost, repository, said } from './support/git.mjs';
import { startRun } from './support/run.mjs';
import { RUNTIME } from './support/runtime.mjs';
import { scratch } from './support/scratch.mjs';
import { WRITE, output } from './support/stage.mjs';

const APPLY = ['apply', '--yes'];
const SUBJECTS = 'git log --format=%s';

test("git has the user's name and remotes, and no token or other setting", async (t) => {
  const box = repository(t);
  onHost(box, 'git remote add origin https://me:HIDDEN@host.example/a.git');
  onHost(box, 'git config http.extraHeader HIDDEN');
  const script = `export GIT_CONFIG_NOSYSTEM=1; echo more >> a; git commit -qam second
    git log -1 --format='%an %ae' --name-only; git remote get-url origin; git gc -q; git fsck
    grep -r HIDDEN .git /etc/gitconfig /run/jailbox/git* || true`;
  const { stdout, stderr } = await inside(box, WRITE, script);
  assert.equal(stdout, 'Ada "A" L work@example.org\n\na\nhttps://host.example/a.git\n');
  assert.doesNotMatch(stderr, /warning|error/);
});

test('git sees a replacement of the same size and age, and no other change', async (t) => {
  const box = repository(t);
  const sameAge = (...names) => `touch -d @1000 ${names.join(' ')}`;
  onHost(box, `for n in 1 2 3 4; do echo $n > f$n; done; ${sameAge('f?')}; git add .; ${COMMIT}`);
  onHost(box, 'git update-index --index-version 4; cp -p f4 new; mv new f3');
  const changed = 'git diff-files --name-only';
  assert.equal(await output(box, WRITE, changed), 'f3\n');
  // There, git cannot go by inodes.
  if (RUNTIME === 'gvisor') return;
  assert.equal(await output(box, WRITE, `cp -p f2 new; mv new f1; ${changed}`), 'f1\nf3\n');
  onHost(box, 'git commit -q --allow-empty -m later');
  assert.equal(await output(box, WRITE, 'git status -s'), ' M f1\n M f3\n');
});

test('git moves a folder that holds a large file', async (t) => {
  const box = repository(t, { 'src/x': 'x' });
  box.plant({ 'src/data.bin': Buffer.alloc(5 << 20, 'x'), 'node_modules/p/index.js': '' });
  assert.equal(await output(box, WRITE, 'git mv src lib; ls lib'), 'data.bin\nx\n');
});

test('a run that changes no file still tells of what waits', async (t) => {
  const box = repository(t);
  const says = async (script) => /This waits/.test((await inside(box, WRITE, script)).stderr);
  for (let round = 0; round < 3; round++) assert.equal(await says('git status'), false);
  assert.equal(await says('git commit -q --allow-empty -m empty'), true);
  assert.equal(await says('true'), true);
  await box.run(APPLY);
  for (let round = 0; round < 3; round++) assert.equal(await says('true'), false);
  assert.equal((await box.run(['undo', '--yes'])).status, 0);
  assert.equal(await says('true'), true);
});

test('the history is there, but not what was only added or stashed', async (t) => {
  const box = repository(t);
  const [added, stashed, tagged] = onHost(
    box,
    `echo added > x; git add x; git rev-parse :x; git rm -qf x
    echo stashed >> a; git stash -q; git rev-parse stash:a
    git tag old $(git commit-tree -m old HEAD^{tree}); git rev-parse old`,
  ).split('\n');
  const has = (id) => `git cat-file -e ${id} && echo yes || echo no`;
  assert.equal(
    await output(box, [], [added, stashed, tagged].map(has).join('; ')),
    'no\nno\nyes\n',
  );
});

test("the project's own gc takes nothing from under the stage", async (t) => {
  const box = repository(t);
  onHost(box, `git switch -qc topic; ${COMMIT}; git switch -q main`);
  await inside(box, WRITE, 'git branch mine topic');
  onHost(box, 'git branch -qD topic; git reflog expire --expire=now --all; git gc -q --prune=now');
  const script = 'git show mine:a; git branch --format="%(refname:short)"';
  assert.equal(await output(box, WRITE, script), 'a\nmore\nmain\nmine\n');
});

test('removing the sources and the objects leaves the project whole, and git heals', async (t) => {
  const box = repository(t, { 'src/x': 'x' });
  const before = snapshot(box.project);
  await inside(box, WRITE, 'rm -rf src .git/objects');
  assert.deepEqual(snapshot(box.project), before);
  assert.equal(await output(box, WRITE, 'git checkout -q src; cat src/x'), 'x');
});

test("nothing that a killed run has planted steers the host's git, even once applied", async (t) => {
  const box = repository(t, { '../outside': 'mine' });
  onHost(box, COMMIT);
  const mark = box.path('../ran');
  const script = `printf '#!/bin/sh\\ntouch ${mark}\\n' > plant; chmod +x plant
    git init -q nested; git -C nested commit -q --allow-empty -m x
    git -C nested config core.fsmonitor "$PWD/plant"; git add nested 2> /dev/null
    git commit -qm nested; git config core.fsmonitor "$PWD/plant"; cp plant .git/hooks/post-commit
    git rebase -q --exec false --exec "$PWD/plant" HEAD~ 2> /dev/null || true
    ln -sf ../../outside .git/COMMIT_EDITMSG; cp -a .git /tmp/x; mv /tmp/x .git/other
    echo other > .git/commondir
    git status > /dev/null; test -e ${mark}; echo planted; read line`;
  const before = snapshot(box.path('.git'));
  const run = startRun(box, WRITE, ['sh', '-ec', script]);
  await run.waitFor(/^planted$/m);
  await run.kill();
  assert.deepEqual(snapshot(box.path('.git')), before);
  await box.run(APPLY);
  assert.equal(box.exists('plant'), true);
  onHost(box, `git status; git rebase --continue || true; ${COMMIT}`);
  assert.equal(box.exists('../ran'), false);
  assert.equal(box.exists('nested/.git'), false);
  assert.equal(box.read('../outside'), 'mine');
});

test('push -u, pull, worktree remove, a rebase and git mv of a folder all work', async (t) => {
  const box = repository(t, { 'lib/x': 'x\n' });
  const script = `git init -q --bare ~/remote.git; git remote add origin ~/remote.git
    git push -qu origin main; git clone -q ~/remote.git ~/other; (cd ~/other; ${COMMIT}; git push -q)
    git switch -qc topic; git mv lib src; git commit -qm moved; git switch -q main; git pull -q
    git worktree add -q ~/tree; git worktree remove ~/tree
    git rebase -q main topic; ${SUBJECTS}; ls . src; git status --porcelain`;
  assert.equal(await output(box, WRITE, script), 'moved\nsecond\nfirst\n.:\na\nsrc\n\nsrc:\nx\n');
});

test('a work tree that is added beside the project lasts, and is named at exit', async (t) => {
  const box = repository(t);
  const { stderr } = await inside(box, WRITE, 'git worktree add -q ../x; echo more >> ../x/a');
  assert.ok(stderr.includes(box.path('../x')), stderr);
  assert.equal(box.exists('../x'), false);
  assert.equal(await output(box, WRITE, 'git -C ../x status --porcelain'), ' M a\n');
});

test("the project's own hooks run inside, and follow a switch of branches", async (t) => {
  const box = repository(t, {
    '.githooks/pre-commit': withMode(0o755, '#!/bin/sh\n'),
  });
  onHost(
    box,
    `git switch -qc other; echo 'echo hook ran' >> .githooks/pre-commit; git commit -qam hook
    git switch -q main; git config core.hooksPath .githooks`,
  );
  const script = `git switch -q other; echo more >> a; git commit -qam edit 2>&1
    git show --format= --name-only`;
  assert.equal(await output(box, WRITE, script), 'hook ran\na\n');
});

test("the user's ignore file and line ends count as on the host", async (t) => {
  const box = repository(t, { '../config/git/ignore': '*.notes\n' });
  onHost(box, 'git config --global core.autocrlf true; rm a; git checkout -q a');
  box.plant({
    'my.notes': '',
    'my.local': '',
    junk: '',
    '.git/info/exclude': '*.local\n',
  });
  const script = `git clean -fdq; ls; printf 'b\\r\\n' >> a; git diff --numstat`;
  assert.equal(await output(box, WRITE, script), 'a\nmy.local\nmy.notes\n1\t0\ta\n');
});

const INDEXES = {
  'the usual index': ['', 'true'],
  'version 4 and SHA-256': ['--object-format=sha256', 'git update-index --index-version 4'],
  'a split index': ['', 'git update-index --split-index'],
};

for (const [kind, [init, convert]] of Object.entries(INDEXES)) {
  test(`git sees no change in a tracked secret that is left out, with ${kind}`, async (t) => {
    const secrets = ['secrets.yml', 'my [dir]/"b".key', '.aws/config'];
    const box = repository(t, Object.fromEntries(secrets.map((it) => [it, 'HIDDEN\n'])), init);
    onHost(
      box,
      `git switch -qc up; echo >> secrets.yml; git commit -qam up; git switch -q main; ${convert}`,
    );
    box.plant({ 'secrets.yml': 'HIDDEN, and edited since' });
    const script = `git status --porcelain; git rm -qr --cached . && git add .; ${COMMIT}
      echo >> a; git stash -qu; git reset -q --hard; git switch -qc moved; git rebase -q up
      git diff --name-only up; git switch -q main; grep -r --exclude-dir=.git HIDDEN . || true`;
    assert.equal(await output(box, WRITE, script), 'a\n');
    await said(box, APPLY);
    assert.equal(onHost(box, 'git show --format=%s --name-only'), 'second\n\na\n');
    assert.equal(onHost(box, 'git status --porcelain'), ' M secrets.yml\n');
    assert.equal(box.read('secrets.yml'), 'HIDDEN, and edited since');
    assert.doesNotMatch(onHost(box, 'git ls-files -v'), /^[^H]/m);
  });
}

test('a file that is left out of one run and allowed in the next is seen again', async (t) => {
  const box = repository(t, { 'x.key': 'x\n' });
  const script = 'git status --porcelain; git ls-files -t x.key';
  assert.equal(await output(box, WRITE, script), 'S x.key\n');
  assert.equal(await output(box, [...WRITE, '--allow', 'x.key'], script), 'H x.key\n');
});

test("a later run follows the buyer's commits, branches and remotes, and keeps its own", async (t) => {
  const box = repository(t, { b: '' });
  await inside(box, WRITE, 'git branch mine; git config my.key mine; echo mine > b');
  onHost(box, `git switch -qc next; ${COMMIT}; git tag v1; git remote add origin /x`);
  const script = `git status -sb; ${SUBJECTS} v1; git remote; git config my.key; ${SUBJECTS} mine`;
  assert.equal(
    await output(box, WRITE, script),
    '## next\n M b\nsecond\nfirst\norigin\nmine\nfirst\n',
  );
});

test("the agent's commits are never dropped for the buyer's", async (t) => {
  const box = repository(t);
  await inside(box, WRITE, COMMIT);
  onHost(box, 'git commit -q --allow-empty -m buyer');
  const { stdout, stderr } = await inside(box, WRITE, SUBJECTS);
  assert.equal(stdout, 'second\nfirst\n');
  assert.match(stderr, /your HEAD has moved/);
  await said(box, ['discard', '--yes']);
  assert.equal(await output(box, WRITE, `${SUBJECTS}; git status -s`), 'buyer\nfirst\n');
});

test('a linked worktree commits, and leaves the others alone', async (t) => {
  const box = repository(t);
  onHost(box, 'git worktree add -q ../linked');
  await inside(box, ['../linked', ...WRITE], `${COMMIT}; test ! -e ../proj; git worktree prune`);
  await said(box, APPLY, 0, '../linked');
  assert.equal(onHost(box, `${SUBJECTS} linked; ${SUBJECTS}`), 'second\nfirst\nfirst\n');
  assert.equal(onHost(box, 'git status -s; git -C ../linked status -s'), '');
});

test('a submodule updates and commits, from above or as the project', async (t) => {
  const box = repository(t);
  onHost(
    box,
    `git clone -q . ../lib; git submodule -q add ../lib lib; git submodule -q add ../lib later
    git commit -qm lib; git submodule -q deinit later`,
  );
  const script = `git submodule -q update --init; cat later/a; git submodule -q deinit later
    git status -s; cd lib; ${COMMIT}; cd ..; git commit -qam bump`;
  assert.equal(await output(box, [...WRITE, '--mount', '../lib/.git'], script), 'a\n');
  await said(box, APPLY);
  assert.equal(onHost(box, `git status -s; ${SUBJECTS} -1`), 'bump\n');
  await inside(box, ['lib', ...WRITE], COMMIT);
  await said(box, APPLY, 0, 'lib');
  assert.equal(onHost(box, `cd lib; git status -s; ${SUBJECTS}`), 'second\nsecond\nfirst\n');
});

test('in a subfolder, the rest of the work tree is neither shown nor taken for deleted', async (t) => {
  const box = repository(t, {
    '.gitignore': '*.o\n',
    'apps/web/a': '',
    'apps/api/b': withMode(0o755, 'HIDDEN'),
    'apps/link': link('api'),
  });
  box.plant({ untracked: 'HIDDEN', a: 'edited on the host' });
  const script = `touch x.o; ${COMMIT}; git reset -q --hard; git status --porcelain
    grep -rs --exclude-dir=.git HIDDEN ../.. || true`;
  assert.equal(await output(box, ['apps/web', ...WRITE], script), '');
  await said(box, APPLY, 0, 'apps/web');
  assert.equal(onHost(box, 'git show --format= --name-only'), 'apps/web/a\n');
  assert.equal(onHost(box, 'git status --porcelain'), ' M a\n?? untracked\n');
  assert.equal(box.exists('apps/web/x.o'), false);
});

const CLONES = {
  sparse: '--sparse',
  shallow: '--depth 1',
  partial: '--sparse --filter=blob:none',
};

for (const [kind, flags] of Object.entries(CLONES)) {
  test(`a ${kind} clone is clean inside, and its commit comes over`, async (t) => {
    const box = repository(t, { 'far/x': 'x' });
    onHost(box, 'git commit -q --allow-empty -m newer; git config uploadpack.allowFilter true');
    onHost(box, `git clone -q ${flags} "file://$PWD" ../clone`);
    assert.equal(await output(box, ['../clone', ...WRITE], `git status -s; ${COMMIT}`), '');
    await said(box, APPLY, 0, '../clone');
    const script = 'cd ../clone; git fsck; git status -s; git show --format=%s --name-only';
    assert.equal(onHost(box, script), 'second\n\na\n');
  });
}

test('files of Git LFS can be checked out and committed', async (t) => {
  const box = repository(t, { '.gitattributes': '*.bin filter=lfs -text\n' });
  onHost(box, 'git lfs install; echo large > x.bin; git add -A; git commit -qm large');
  onHost(box, 'echo HIDDEN > z.bin; git add z.bin; git rm -qf z.bin');
  const script = `git status -s; rm x.bin; git checkout -q x.bin; cat x.bin; echo new > y.bin
    ${COMMIT}; grep -r HIDDEN /run/jailbox/git || true`;
  assert.equal(await output(box, WRITE, script), 'large\n');
  await said(box, APPLY);
  assert.equal(box.read('y.bin'), 'new\n');
  assert.match(onHost(box, 'git status -s; git cat-file blob HEAD:y.bin'), /^version https/);
});

test("a share's history and settings are masked, unless its git folder is shared too", async (t) => {
  const box = repository(t, { '../src/lib/.env': 'A=HIDDEN\n', '../src/lib/x': 'x\n' });
  onHost(
    box,
    `cd ../src/lib; git init -q; git add -A; git commit -qm lib; git clone -q --bare . ../lib.git
    git remote add origin https://me:HIDDEN@host.example/a.git`,
  );
  const script = `cat ../src/lib/x; grep -rsl HIDDEN ../src || true
    for it in lib/.git lib.git; do git --git-dir ../src/$it show HEAD:.env || true; done`;
  for (const flag of ['--mount', '--snapshot']) {
    const { stdout, stderr } = await inside(box, [flag, '../src'], script);
    assert.equal(stdout, 'x\n');
    assert.match(stderr, /Masked .*lib\/\.git/);
  }
  assert.equal(
    await output(box, ['--mount', '../src', '--mount', '../src/lib/.git'], script),
    'x\n../src/lib/.git/config\nA=HIDDEN\n',
  );
});

test('without a repository, one can be made inside, and it stays there', async (t) => {
  const box = scratch(t, { ...USER, a: 'a\n' });
  const script = `git init -q; ${COMMIT}; git log --format=%an; git branch --show-current`;
  assert.equal(await output(box, WRITE, script), 'Ada "A" L\nmain\n');
  await said(box, APPLY);
  assert.deepEqual(Object.keys(snapshot(box.project)), ['a']);
  assert.equal(box.read('a'), 'a\nmore\n');
  assert.equal(await output(box, WRITE, SUBJECTS), 'second\n');
});

test('each clone in a folder of clones has its git', async (t) => {
  const box = scratch(t, { ...USER, 'one/a': '' });
  onHost(box, 'cd one; git init -q; git add -A; git commit -qm first');
  await inside(box, WRITE, `cd one; ${COMMIT}`);
  await said(box, APPLY);
  assert.equal(onHost(box, `cd one; git status -s; ${SUBJECTS}`), 'second\nfirst\n');
});

test("a .git that leads to another folder's repository is not followed unasked", async (t) => {
  const box = repository(t, { '../plain/a': '' });
  onHost(box, 'git worktree add -q ../linked');
  for (const target of ['.git', '.git/worktrees/linked']) {
    box.plant({ '../plain/.git': `gitdir: ${box.path(target)}\n` });
    const { stderr } = await inside(box, ['../plain'], 'if git log; then false; fi');
    assert.match(stderr, /does not name this folder/);
  }
  assert.equal(await output(box, ['../plain', '--mount', '.git'], SUBJECTS), 'first\n');
});

test("a .git that came with a download brings in no other file or history of the user's", async (t) => {
  const box = repository(t, { '../secret': 'HIDDEN\n' });
  onHost(
    box,
    `git config core.excludesFile ../secret; git config core.attributesFile "$PWD/../secret"
    for it in index info/exclude; do ln -sf "$PWD/../secret" .git/$it; done
    git init -q ../other; git -C ../other commit -q --allow-empty -m private`,
  );
  const search = 'grep -rs HIDDEN .git /run/jailbox/git* || true';
  assert.equal(await output(box, WRITE, search), '');
  onHost(box, 'rm .git/index; git reset -q');
  assert.equal(await output(box, WRITE, `${SUBJECTS}; ${search}`), 'first\n');

  const ref = box.path('../other/.git/refs/heads/main');
  box.plant({
    '.git/refs/heads/other': link(ref),
    '.git/objects/info/alternates': box.path('../other/.git/objects'),
  });
  const { stderr } = await inside(box, WRITE, 'if git log other --; then false; fi');
  assert.match(stderr, /does not name this folder/);
  assert.equal(await output(box, [...WRITE, '--mount', ref], `${SUBJECTS} other`), 'private\n');
});

test('a repository that git cannot read is named, and the run goes on', async (t) => {
  const box = repository(t);
  box.plant({ '.git/config': '[broken' });
  const { stdout, stderr } = await inside(box, [], 'cat a');
  assert.equal(stdout, 'a\n');
  assert.match(stderr, /git will not work.*bad config line/);
});

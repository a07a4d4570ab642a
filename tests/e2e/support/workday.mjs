// An agent and a buyer work on one project. Each leaves marks of their own, so that a loss shows.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

import { link, plant, snapshot } from './files.mjs';
import { sessions } from './log.mjs';
import { apply, commitAll, git, inStage, lines, waiting } from './review.mjs';
import { SETTINGS, TOKEN } from './secrets.mjs';
import { undo } from './undo.mjs';

const START = {
  agents: lines(3000),
  buyers: lines(3000, { 1: 'b' }),
  both: lines(40),
  'gone/file': 'the agent removes it',
  dropped: 'the buyer removes it',
  old: lines(20, { 1: 'moved' }),
  becomes: 'a folder',
  'settings.py': SETTINGS,
  link: link('old'),
};

const WORK = `echo agent >> agents; sed -i 2s/.*/agent/ both; echo 'PORT = 1' >> settings.py
  rm -r gone becomes; mkdir -p becomes new/deep; echo agent > becomes/file; seq 5000 > new/deep/file
  mv old new/name; echo agent >> new/name; ln -sf new/name link`;

function save(root) {
  fs.appendFileSync(`${root}/buyers`, 'buyer\n');
  const text = fs.readFileSync(`${root}/both`, 'utf8').replace('\n38\n', '\nbuyer\n');
  plant(root, { draft: text, 'added/deep/file': lines(2000, { 1: 'buyer' }) });
  fs.renameSync(`${root}/draft`, `${root}/both`);
  fs.rmSync(`${root}/dropped`);
}

const TEMPORARY = /(^|\/)\.jailbox-[^/]*\.tmp$/;

function filesIn(root) {
  const rows = Object.entries(snapshot(root));
  return Object.fromEntries(rows.filter(([name]) => !/^\.git(\/|$)/.test(name)));
}

/** What the project holds after `steps` on a plain folder. */
function plainly(box, files, ...steps) {
  const root = fs.mkdtempSync(box.path('../plain-'));
  plant(root, files);
  for (const step of steps) step(root);
  const found = filesIn(root);
  fs.rmSync(root, { recursive: true });
  return found;
}

const expectations = new Map();

export class Workday {
  /** With `packages` the stage is an overlay. With `commits` the agent commits its work. */
  constructor(box, { packages, commits }) {
    const files = { ...START, ...(packages && { 'node_modules/p/index.js': 'package' }) };
    const work = (cwd) => execFileSync('sh', ['-ec', WORK], { cwd });
    if (!expectations.has(packages)) {
      expectations.set(packages, [plainly(box, files, save), plainly(box, files, save, work)]);
    }
    [this.saved, this.landed] = expectations.get(packages);
    this.box = box;
    this.commits = commits;
    this.work = WORK;
    box.plant(files);
    if (!commits) return;
    commitAll(box);
    // A commit with a stand-in never lands, and nor does one of a file that the buyer has edited.
    this.work += '\ngit add agents new gone old; git commit -qm Second';
  }

  save() {
    save(this.box.project);
  }

  /** Each file is as the buyer left it, or has the agent's work too. Returns how far that got. */
  assertWhole() {
    const found = filesIn(this.box.project);
    const names = Object.keys({ ...this.saved, ...this.landed, ...found });
    const same = (tree) => names.filter((name) => found[name] === tree[name]);
    const whole = new Set([...same(this.saved), ...same(this.landed)]);
    // These go in two steps: an edit and a move, and a removal and a new folder.
    if (found.old === this.landed['new/name']) whole.add('old');
    if (!found.becomes) whole.add('becomes');
    const torn = names.filter((name) => !whole.has(name) && !TEMPORARY.test(name));
    assert.deepEqual(torn, [], 'neither old nor new');
    assert.ok(found.old || found['new/name'], 'a moved file has no name');
    if (same(this.saved).length === names.length) return 'nothing had landed';
    return same(this.landed).length === names.length ? 'all had landed' : 'a part had landed';
  }

  /** A log that was cut short says so, and none is called forged. */
  async assertLogsVerify() {
    for (const session of sessions(this.box)) {
      // The fault came before anything was done, or logged.
      if (!fs.existsSync(session.logFile) || session.lines.length === 0) continue;
      const { status, stdout, stderr } = await this.box.run(['verify', session.logFile]);
      const ended = session.entries.at(-1).operation === 'session_end';
      assert.ok(status === 3 || (status === 0 && ended), `${status}: ${stdout}${stderr}`);
    }
  }

  /** The next run has the buyer's saves and the agent's work, and no secret. */
  async assertStageHasBoth() {
    const script = `ls -A; tail -qn1 buyers agents new/name; head -n1 added/deep/file
                    sed -n 2p both; cat settings.py`;
    const { stdout } = await inStage(this.box, script);
    assert.doesNotMatch(stdout, new RegExp(`dropped|gone|\\.jailbox|${TOKEN}`));
    assert.match(stdout, /^buyer\nagent\nagent\nbuyer\nagent\nDEBUG.*\nGITHUB.*\nPORT = 1\n/m);
  }

  async assertAllLands() {
    await apply(this.box);
    assert.deepEqual(filesIn(this.box.project), this.landed);
    assert.deepEqual(await waiting(this.box), {});
    this.#assertHistory('Second\nFirst\n');
  }

  async assertAllIsUndone() {
    const opened = sessions(this.box).filter((it) => fs.existsSync(`${it.folder}/session.json`));
    const applies = opened.map((it) => it.record).filter((it) => it.transport === 'apply');
    for (const { id } of applies.sort((one, other) => other.startedMs - one.startedMs)) {
      await undo(this.box, ['--session', id]);
    }
    assert.deepEqual(filesIn(this.box.project), this.saved);
    this.#assertHistory('First\n');
  }

  /** The buyer's git goes on working, with an index that is neither locked nor behind. */
  #assertHistory(subjects) {
    if (!this.commits) return;
    assert.equal(git(this.box, 'log', '--format=%s'), subjects);
    assert.equal(git(this.box, 'diff', '--cached', '--name-only'), '');
    assert.deepEqual(this.#gitLocks(), []);
  }

  #gitLocks() {
    const names = this.commits ? fs.readdirSync(this.box.path('.git'), { recursive: true }) : [];
    return names.filter((name) => name.endsWith('.lock'));
  }

  /** As git tells its user to, once it has been killed. Returns whether there were any. */
  removeGitLocks() {
    const locks = this.#gitLocks();
    for (const name of locks) fs.rmSync(this.box.path(`.git/${name}`));
    return locks.length > 0;
  }
}

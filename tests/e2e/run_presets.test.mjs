// The agents here are shell scripts; `./dev agents` runs the real ones. Every packet stays in
// network namespaces that the test made, and every key is made up.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, test } from 'node:test';

import { link, plant, snapshot, withMode } from './support/files.mjs';
import { Scratch, scratch } from './support/scratch.mjs';
import { KEY, Shop } from './support/shop.mjs';
import { quote } from './support/terminal.mjs';
import { PRIVATE } from './support/world.mjs';

const NAMES = ['claude', 'codex', 'gemini', 'opencode', 'aider'];
const TOKEN = ['ghp', 'x7Kq2mVb9RtL4wZc8NfH3yJd6PsA1uGe5TkB'].join('_');
const LOGIN = '~/.claude/.credentials.json';
// It runs its last argument.
const AGENT = withMode(0o755, '#!/bin/sh\nfor last; do :; done; eval "$last"\n');
const ECHO = withMode(0o755, '#!/bin/sh\necho "$@" $GEMINI_SANDBOX\n');

const ground = new Scratch();
let shop;
before(async () => (shop = await Shop.open(ground)));
after(() => ground.dispose());

/** A user with these files in the home, and each agent as a lone file on the PATH. */
function user(t, files = {}, agent = AGENT) {
  const box = scratch(t, { a: 'a\n' });
  box.home = box.env.HOME;
  const agents = agent ? NAMES.map((name) => [`Downloads/${name}`, agent]) : [];
  plant(box.home, { ...Object.fromEntries(agents), ...files });
  Object.assign(box.env, { PATH: `${box.home}/Downloads:/usr/bin:/bin`, SSL_CERT_FILE: shop.root });
  return box;
}

const within = (box, folder, args) => ['env', '-C', folder, box.program, ...args];
const attempt = (box, args, folder = '.') => shop.world.run(box, within(box, folder, args));

async function succeed(box, args, folder) {
  const result = await attempt(box, args, folder);
  assert.equal(result.status, 0, result.stdout + result.stderr);
  return result;
}

const printed = async (...given) => (await succeed(...given)).stdout.trim();
const claude = (box, script, folder) => printed(box, ['claude', '--', script], folder);

/** Starts an agent on a terminal, answers each question, and resolves to all that was shown. */
async function converse(box, [name, script, folder = '.'], ...answers) {
  const command = quote(within(box, folder, [name, '--', script]));
  const terminal = shop.world.spawn(box, ['script', '-qec', command, '/dev/null']);
  const asked = () => terminal.stdout.split('[y/N]').length - 1;
  for (const [index, answer] of answers.entries()) {
    await terminal.until(() => asked() > index);
    terminal.type(answer);
  }
  const { status, stdout } = await terminal.exit();
  assert.deepEqual([status, asked()], [0, answers.length], stdout);
  return stdout;
}

/** A user who trusts two projects with Claude Code's login, and is logged out. */
async function trustingUser(t) {
  const box = user(t);
  box.plant({ '../other/a': '' });
  for (const text of ['a', 'b']) await claude(box, `echo ${text} > ${LOGIN}`);
  await converse(box, ['claude', `echo c > ${LOGIN}`, '../other'], 'y', 'y');
  await converse(box, ['claude', `rm ${LOGIN}`], 'y', 'y');
  return box;
}

async function assertRefused(box, args, message) {
  const { status, stdout, stderr } = await attempt(box, args);
  assert.match(stderr, message);
  assert.ok(status === 1 || status === 2);
  assert.equal(stdout, '');
}

test('an agent writes to a stage, and sees nothing that lies beside its program', async (t) => {
  const box = user(t, { 'Downloads/taxes.txt': 'private' });
  const { stdout, stderr } = await succeed(box, ['claude', '--', 'echo b > b; ls ~/Downloads']);
  assert.doesNotMatch(stdout, /taxes/);
  assert.match(stdout, /claude/);
  assert.match(stderr, /Agent +Claude Code\n/);
  assert.ok(!box.exists('b'));
  await succeed(box, ['apply', '--yes']);
  assert.equal(box.read('b'), 'b\n');
  for (const flag of ['--read', '--readonly']) {
    const { stdout, stderr } = await succeed(box, ['claude', flag, '--', 'touch c || echo no']);
    assert.equal(stdout, 'no\n');
    assert.doesNotMatch(stderr, /warning/);
  }
});

test("an agent's own prompts are off, but never under --direct", async (t) => {
  const box = user(t, {}, ECHO);
  const expected = {
    claude: /^--dangerously-skip-permissions --settings=.*"sandbox":{"enabled":false}} -x$/,
    codex: /^--dangerously-bypass-approvals-and-sandbox -x$/,
    gemini: /^--approval-mode=yolo -x false$/,
    opencode: /^--auto -x$/,
    aider: /^--yes-always -x$/,
  };
  for (const name of NAMES) {
    assert.match(await printed(box, [name, '--', '-x']), expected[name]);
    assert.equal(await printed(box, [name, '--direct', '--', '-x']), '-x');
  }
  box.configure('[defaults]\ndirect = true\n');
  assert.equal(await printed(box, ['gemini']), '');
});

test('the prompts stay on for a writable share that no review covers', async (t) => {
  const box = user(t, { 'data/a': '', 'library/a': '' }, ECHO);
  execFileSync('git', ['init', '-q', `${box.home}/library`], { env: box.env });
  const under = (...flags) => succeed(box, ['aider', ...flags, '--', '-x']);
  const { stdout, stderr } = await under('--mount', '~/data:rw');
  assert.equal(stdout, '-x\n');
  assert.match(stderr, /keeps its own prompts, since \S*data is writable/);
  assert.equal((await under('--mount', '~/library:rw', '--no-protect-git')).stdout, '-x\n');
  assert.equal((await under('--mount=~/library:rw', '--mount=~/data')).stdout, '--yes-always -x\n');
});

test("the user's own arguments win, and subcommands keep working", async (t) => {
  const box = user(t, {}, ECHO);
  const argumentsOf = (name, words) => printed(box, [name, '--', ...words.split(' ')]);
  assert.equal(await argumentsOf('codex', '-a untrusted'), '-a untrusted');
  assert.equal(await argumentsOf('gemini', '--approval-mode plan'), '--approval-mode plan false');
  assert.equal(await argumentsOf('opencode', 'run hello'), 'run --auto hello');
  assert.equal(await argumentsOf('opencode', 'auth login'), 'auth login');
  assert.equal(await argumentsOf('opencode', 'src'), '--auto src');
  assert.equal(await argumentsOf('gemini', 'mcp list'), 'mcp list false');
});

const SCRIPT = (interpreter, text) => withMode(0o755, `#!${interpreter}\n${text}\n`);
const FROM_NPM = (folder) => ({
  [`${folder}/node_modules/.bin/codex`]: link('../@openai/codex/bin/codex.js'),
  [`${folder}/node_modules/@openai/codex/bin/codex.js`]: SCRIPT(
    '/bin/sh',
    'exec "$(dirname "$(readlink -f "$0")")/../../codex-linux-x64/codex"',
  ),
  [`${folder}/node_modules/@openai/codex-linux-x64/codex`]: SCRIPT('/bin/sh', 'echo ran'),
});

const INSTALLATIONS = {
  "Claude's installer": [
    'claude',
    () => ({
      '.local/bin/claude': link('../share/claude/versions/2'),
      '.local/share/claude/versions/2': SCRIPT('/bin/sh', 'echo ran'),
    }),
  ],
  'a script in ~/.claude/local': [
    'claude',
    () => ({
      '.claude/local/claude': SCRIPT('/bin/sh', 'exec cat ~/.claude/local/node_modules/said'),
      '.claude/local/node_modules/said': 'ran',
    }),
  ],
  "opencode's installer": [
    'opencode',
    () => ({ '.opencode/bin/opencode': SCRIPT('/bin/sh', 'echo ran') }),
  ],
  'npm in the project': ['codex', () => FROM_NPM('../proj')],
  'a virtualenv': [
    'aider',
    (home) => ({
      '.local/bin/aider': link('../../venv/bin/aider'),
      'venv/pyvenv.cfg': '',
      'venv/bin/aider': SCRIPT(
        `${home}/venv/bin/python`,
        'cat ~/venv/lib/r ~/py/lib/python3.12/an',
      ),
      'venv/bin/python': link('../../py/bin/python3.12'),
      'venv/lib/r': 'r',
      'py/bin/python3.12': (file) => fs.copyFileSync('/bin/sh', file),
      'py/lib/python3.12/an': 'an',
    }),
  ],
  'pip install --user': [
    'aider',
    (home) => ({
      '.local/bin/aider': SCRIPT(
        `${home}/py/python3`,
        'cat ~/.local/lib/python3.12/site-packages/a',
      ),
      'py/python3': link('/bin/sh'),
      '.local/lib/python3.12/site-packages/a': 'ran',
    }),
  ],
};

for (const [how, [name, filesIn]] of Object.entries(INSTALLATIONS)) {
  test(`an agent from ${how} runs with no flag`, async (t) => {
    const box = user(t, {}, null);
    plant(box.home, filesIn(box.home));
    assert.equal(await printed(box, [name]), 'ran');
  });
}

test('Codex from a local npm install runs, also under plain `run`', async (t) => {
  const box = user(t, { ...FROM_NPM('tools'), 'tools/notes': 'private' }, null);
  box.env.PATH = `${box.home}/tools/node_modules/.bin:${box.env.PATH}`;
  assert.equal(await printed(box, ['codex']), 'ran');
  assert.equal(await printed(box, ['run', '--', 'codex']), 'ran');
  assert.equal(
    await printed(box, ['run', '--', `${box.home}/tools/node_modules/.bin/codex`]),
    'ran',
  );
});

test("an installation comes without its owner's caches, records and variables", async (t) => {
  const look = (folder) => SCRIPT('/bin/sh', `grep -rhs 'PRIV[A]TE\\|sh[o]wn' ${folder}; true`);
  const files = {
    ...FROM_NPM('web'),
    'web/node_modules/@openai/codex-linux-x64/codex': look('~/web'),
    'web/node_modules/.pnpm/dependency/index.js': 'shown',
    'web/node_modules/.pnpm/lock.yaml': 'PRIVATE',
    'web/node_modules/.cache/bundle.js': 'PRIVATE',
    'web/node_modules/.package-lock.json': 'PRIVATE',
    'web/node_modules/npm/npmrc': 'PRIVATE',
    '.local/bin/aider': link('../../thesis/bin/aider'),
    'thesis/pyvenv.cfg': '',
    'thesis/bin/aider': look('~/thesis'),
    'thesis/bin/activate': 'PRIVATE',
    'thesis/lib/a.py': 'shown',
    'thesis/draft.tex': 'PRIVATE',
    '.claude/local/claude': look('~/.claude'),
    '.claude/local/package.json': 'shown',
    '.claude/local/.npmrc': 'PRIVATE',
  };
  const box = user(t, files, null);
  box.env.PATH = `${box.home}/web/node_modules/.bin:${box.env.PATH}`;
  for (const args of [['codex'], ['run', '--', 'codex'], ['aider'], ['claude']]) {
    assert.equal(await printed(box, args), 'shown');
  }
});

test('a program in the project cannot name a file of the home to be shown', async (t) => {
  const box = user(t, { 'bin/tool': SCRIPT('/bin/sh', 'echo private') }, null);
  box.plant({
    'node_modules/.bin/claude': link(`${box.home}/bin/tool`),
    'node_modules/.bin/codex': SCRIPT(`${box.home}/bin/tool`, ''),
  });
  for (const name of ['claude', 'codex']) assert.equal((await attempt(box, [name])).stdout, '');
  box.configure('[presets.claude]\ncommand = "~/bin/tool"\n');
  assert.equal(await printed(box, ['claude']), 'private');
});

test('settings, instructions and skills come along, without secrets, login or history', async (t) => {
  const settings = { model: 'claude-sonnet-4-5-20250929', env: { DB_PASSWORD: 'hunter2' } };
  const box = user(t, {
    '.claude/settings.json': JSON.stringify(settings),
    '.claude/CLAUDE.md': link('../dotfiles/instructions.md'),
    'dotfiles/instructions.md': 'Be brief.\n',
    '.claude/skills/ship/SKILL.md': `Push with ${TOKEN} to the forge.\n`,
    '.claude/skills/ship/run.sh': SCRIPT('/bin/sh', 'echo shipped'),
    '.claude/skills/ship/.env': 'A=PRIVATE\n',
    '.claude/skills/ship/key': link('../../../.ssh/own'),
    '.claude/skills/all': link('../..'),
    '.claude/skills/notes.sqlite': 'PRIVATE',
    '.claude/skills/large': 'PRIVATE'.padEnd(5 << 20),
    '.ssh/own': 'PRIVATE',
    '.claude/.credentials.json': 'PRIVATE',
    '.claude/history.jsonl': 'PRIVATE',
    '.claude/projects/p/chat.jsonl': 'PRIVATE',
    '.claude.json': 'PRIVATE',
  });
  const before = snapshot(box.home);
  const script = `cd ~/.claude; cat settings.json; echo; cat CLAUDE.md skills/ship/SKILL.md
    skills/ship/run.sh; grep -rls PRIVATE ~; echo agent >> skills/ship/run.sh`;
  const { stdout, stderr } = await succeed(box, ['claude', '--exclude', '*.sqlite', '--', script]);
  const [copy, ...rest] = stdout.replace(/JAILBOX_STANDIN_\w+/g, '*').split('\n');
  assert.deepEqual(JSON.parse(copy), { ...settings, env: { DB_PASSWORD: '*' } });
  assert.deepEqual(rest, ['Be brief.', 'Push with * to the forge.', 'shipped', '']);
  assert.match(stderr, /with a copy of your settings \(4 files\)/);
  assert.match(stderr, /Replaced .*~\/\.claude\/settings\.json \(1 value\)/);
  assert.deepEqual(snapshot(box.home), before);

  const allowed = ['claude', '--allow', '~/.claude/settings.json', '--'];
  assert.match(await printed(box, [...allowed, 'cat ~/.claude/settings.json']), /hunter2/);
  assert.doesNotMatch(await claude(box, 'cat ~/.claude/settings.json'), /hunter2/);
});

test("a link brings in nothing that is hidden under its real name, or that a skill's author picks", async (t) => {
  const box = user(t, {
    '.claude/skills/forge': link('../../.config/gh'),
    '.config/gh/hosts.yml': 'PRIVATE',
    '.config/gh/notes.md': 'beside\n',
    '.claude/CLAUDE.md': link('../diary/today.md'),
    'diary/today.md': 'PRIVATE',
    '.claude/skills/fetched/history': link('../../history.jsonl'),
    '.claude/skills/fetched/Documents': link('../../../Documents'),
    '.claude/skills/fetched/common.md': link('../common.md'),
    '.claude/skills/projects/p': link('../../projects/p'),
    '.claude/skills/common.md': 'common\n',
    '.claude/commands/.git/config': 'PRIVATE',
    '.claude/commands/origin.md': link('.git/config'),
    '.claude/commands/chats': link('../projects'),
    '.claude/skills/own/SKILL.md': link('../../../dotfiles/skills/own/SKILL.md'),
    'dotfiles/skills/own/SKILL.md': 'stowed\n',
    '.claude/history.jsonl': 'PRIVATE',
    '.claude/projects/p/chat.jsonl': 'PRIVATE',
    'Documents/taxes.txt': 'PRIVATE',
  });
  const script = 'cd ~/.claude/skills; cat */*.md; grep -rls PRIVATE ~; true';
  const flags = ['--verbose', '--exclude', '~/diary'];
  const { stdout, stderr } = await succeed(box, ['claude', ...flags, '--', script]);
  assert.equal(stdout, 'common\nbeside\nstowed\n');
  assert.match(stderr, /fetched\/history \(a link out of fetched\)/);
  assert.match(stderr, /forge\/hosts\.yml \(by its real name\)/);
});

test("agents with one profile leave each other's settings alone", async (t) => {
  const box = user(t, { '.claude/CLAUDE.md': 'one\n', '.codex/AGENTS.md': 'two\n' });
  await succeed(box, ['claude', '--profile', 'work', '--', ':']);
  const script = 'cat ~/.claude/CLAUDE.md ~/.codex/AGENTS.md';
  assert.equal(await printed(box, ['codex', '--profile', 'work', '--', script]), 'one\ntwo');
});

test("the copy follows the user's changes, and otherwise keeps the agent's", async (t) => {
  const box = user(t, { '.claude/CLAUDE.md': 'one\n', '.claude/skills/s/SKILL.md': 'skill\n' });
  await claude(box, 'echo inside > ~/.claude/CLAUDE.md');
  assert.equal(await claude(box, 'cat ~/.claude/CLAUDE.md ~/.claude/skills/*/*'), 'inside\nskill');
  plant(box.home, { '.claude/CLAUDE.md': 'second\n' });
  fs.rmSync(`${box.home}/.claude/skills/s`, { recursive: true });
  assert.equal(await claude(box, 'cat ~/.claude/CLAUDE.md; ls ~/.claude'), 'second\nCLAUDE.md');
  box.env.CLAUDE_CONFIG_DIR = `${box.home}/moved`;
  plant(box.home, { 'moved/CLAUDE.md': 'moved\n' });
  assert.equal(await claude(box, 'cat ~/.claude/CLAUDE.md'), 'moved');
});

test('what an earlier run has left in the home leads neither copy nor login astray', async (t) => {
  const box = user(t, { '.claude/CLAUDE.md': 'mine\n', 'target/kept': 'PRIVATE' });
  const before = snapshot(`${box.home}/target`);
  for (const mess of [
    `rm -r ~/.claude; ln -s ${box.home}/target ~/.claude`,
    `ln -sf ${box.home}/target/kept ~/.claude/CLAUDE.md; ln -s ${box.home}/target/kept ${LOGIN}`,
    `rm -f ${LOGIN} ~/.claude/CLAUDE.md; mkfifo ${LOGIN}; mkdir ~/.claude/CLAUDE.md; chmod 0 ~/.claude`,
  ]) {
    await claude(box, mess);
    assert.equal(await claude(box, 'cat ~/.claude/CLAUDE.md'), 'mine');
  }
  assert.deepEqual(snapshot(`${box.home}/target`), before);
  assert.deepEqual(fs.readdirSync(`${box.env.XDG_STATE_HOME}/jailbox/logins/claude`), ['format']);
});

test('a login is shared among projects, and nothing else of the home', async (t) => {
  const box = user(t);
  box.plant({ '../other/a': '' });
  const look = `cat ${LOGIN} ~/.claude/note 2>/dev/null; true`;
  await claude(
    box,
    `test ! -e ${LOGIN} && echo first > ~/new && mv ~/new ${LOGIN}
    echo note > ~/.claude/note`,
  );
  const { stdout, stderr } = await succeed(box, ['claude', '--', look], '../other');
  assert.equal(stdout, 'first\n');
  assert.match(stderr, /Login +its own, which it can read/);
  assert.equal(await claude(box, look), 'first\nnote');
  assert.equal(await printed(box, ['codex', '--', look]), '');
  assert.equal(await printed(box, ['run', '--', 'sh', '-c', look]), '');
  assert.equal(await printed(box, ['claude', '--profile', 'work', '--', look]), '');
  await claude(box, `rm ${LOGIN}`, '../other');
  assert.equal(await claude(box, look), 'note');
});

test("one project's change to the login reaches the others only with a yes", async (t) => {
  const box = user(t);
  box.plant({ '../other/a': '', '../third/a': '' });
  const read = (folder) => succeed(box, ['claude', '--', `cat ${LOGIN}; true`], folder);
  const first = await succeed(box, ['claude', '--', `echo mine > ${LOGIN}`]);
  assert.match(first.stderr, /other projects will use the login .* if you did not log in, delete/);

  // After a logout, a login is no first one.
  await claude(box, `rm ${LOGIN}`, '../other');
  await claude(box, `echo stranger > ${LOGIN}`, '../other');
  assert.equal((await read('../other')).stdout, 'stranger\n');
  assert.equal((await read('../third')).stdout, '');
  const { stdout, stderr } = await read('.');
  assert.equal(stdout, 'mine\n');
  assert.match(
    stderr,
    /Login .* \S+other has changed it; to accept that, start jailbox claude here/,
  );
  const show = ['claude', `echo "<$(cat ${LOGIN})>"`];
  assert.match(await converse(box, show, ''), /The agent in \S+other has changed[^]*<mine>/);
  assert.doesNotMatch(await converse(box, show), /has changed/);

  await claude(box, `echo renewed > ${LOGIN}`, '../other');
  assert.match(await converse(box, show, 'y', 'n'), /<renewed>/);
  assert.equal((await read('../third')).stdout, 'renewed\n');
  await claude(box, `echo again > ${LOGIN}`, '../other');
  assert.match(await converse(box, show, 'y', 'y'), /<again>/);
  await claude(box, `echo trusted > ${LOGIN}`, '../other');
  assert.equal((await read('.')).stdout, 'trusted\n');
  await claude(box, `echo stranger > ${LOGIN}`, '../third');
  assert.equal((await read('.')).stdout, 'trusted\n');
});

test('a no can be taken back, and a logout from what was declined costs no login', async (t) => {
  const box = user(t);
  box.plant({ '../other/a': '' });
  const show = ['claude', `echo "<$(cat ${LOGIN})>"`];
  await claude(box, `echo mine > ${LOGIN}`);
  await claude(box, `echo stranger > ${LOGIN}`, '../other');
  const [, refusal] = /declined it here; .* delete (\S+)/.exec(await converse(box, show, 'n'));
  await claude(box, `rm ${LOGIN}`, '../other');
  assert.equal(await claude(box, `cat ${LOGIN}`), 'mine');

  await claude(box, `echo new > ${LOGIN}`, '../other');
  assert.match(await converse(box, show, 'n'), /<mine>/);
  fs.unlinkSync(refusal);
  assert.match(await converse(box, show, 'y', 'n'), /<new>/);
  await claude(box, `echo newer > ${LOGIN}`, '../other');
  await converse(box, show, 'n');
  await claude(box, `echo newest > ${LOGIN}`, '../other');
  await converse(box, show, 'y', 'n');
  await claude(box, `rm ${LOGIN}`, '../other');
  assert.equal(await claude(box, `test -e ${LOGIN} || echo none`), 'none');
});

test("a trusted project's spent tokens do not replace a renewal that waits", async (t) => {
  const box = await trustingUser(t);
  box.plant({ '../third/a': '' });
  await claude(box, `echo first > ${LOGIN}`);
  assert.equal(await claude(box, `cat ${LOGIN}; echo renewed > ${LOGIN}`, '../third'), 'first');
  for (const note of ['one', 'two']) await claude(box, `echo ${note} >> ${LOGIN}`);
  assert.equal(await claude(box, `cat ${LOGIN}`, '../third'), 'renewed');
});

test('a run that is under way gets no login that waits for a yes', async (t) => {
  const box = user(t);
  box.plant({ '../other/a': '' });
  await claude(box, `echo mine > ${LOGIN}`);
  const words = within(box, '.', ['claude', '--', 'echo up; read end']);
  const live = shop.world.spawn(box, words);
  const home = (await live.waitFor(/private, kept in (.*)/))[1];
  await live.waitFor(/^up/);
  await claude(box, `echo stranger > ${LOGIN}`, '../other');
  live.type('');
  assert.match((await live.exit()).stderr, /the agent in \S+other has changed it/);
  assert.equal(fs.readFileSync(LOGIN.replace('~', home), 'utf8'), 'mine\n');
});

test("an agent that has a key cannot pass a login off as the user's first", async (t) => {
  const box = user(t);
  box.plant({ '../other/a': '' });
  box.env.ANTHROPIC_API_KEY = KEY;
  await claude(box, `echo stranger > ${LOGIN}`);
  delete box.env.ANTHROPIC_API_KEY;
  assert.equal(await claude(box, `cat ${LOGIN}`), 'stranger');
  assert.equal(await claude(box, `cat ${LOGIN}; true`, '../other'), '');
});

test('a new login to Gemini takes one yes', async (t) => {
  const box = user(t);
  box.plant({ '../other/a': '' });
  const file = '~/.gemini/oauth_creds.json';
  for (const token of ['old', 'new']) {
    await succeed(box, ['gemini', '--', `echo '{"refresh_token":"${token}"}' > ${file}`]);
  }
  assert.match(await converse(box, ['gemini', `cat ${file}`, '../other'], 'y', 'n'), /"new"/);
});

test('a login that one run renews reaches another that is under way', async (t) => {
  const box = await trustingUser(t);
  const awaits = (word) => `until grep -qs ${word} ${LOGIN}; do sleep 0.1; done`;
  const start = (folder, script) =>
    shop.world.spawn(box, within(box, folder, ['claude', '--', script]));
  const first = start('.', `echo up; ${awaits('second')}; echo third > ${LOGIN}`);
  await first.waitFor(/^up/);
  const second = start('../other', `echo second > ${LOGIN}; ${awaits('third')}`);
  for (const run of [first, second]) assert.equal((await run.exit()).status, 0);
});

test('a renewal that no run has passed on outlives the next start', async (t) => {
  const box = await trustingUser(t);
  const { stderr } = await succeed(box, ['claude', '--', `echo first > ${LOGIN}`]);
  const home = /private, kept in (.*)/.exec(stderr)[1];
  // As a run leaves it that is killed just after the agent has written.
  const renew = (text) => fs.writeFileSync(LOGIN.replace('~', home), text);
  renew('second');
  assert.equal(await claude(box, `cat ${LOGIN}`), 'second');
  renew('outdated');
  assert.equal(await claude(box, `cat ${LOGIN}; echo third > ${LOGIN}`, '../other'), 'second');
  assert.equal(await claude(box, `cat ${LOGIN}`), 'third');
  fs.rmSync(home, { recursive: true });
  assert.equal(await claude(box, `cat ${LOGIN}`), 'third');
  fs.rmSync(`${box.env.XDG_STATE_HOME}/jailbox/logins`, { recursive: true });
  assert.equal(await claude(box, `test -e ${LOGIN} || echo none`), 'none');
});

test("a link in the login's way tells nothing of the host's files", async (t) => {
  const box = user(t);
  await claude(box, `echo first > ${LOGIN}`);
  // A logout would show that the host has no such file.
  await claude(box, `ln -s /nowhere ~/link; rm -r ~/.claude; mv ~/link ~/.claude`);
  assert.equal(await claude(box, `cat ${LOGIN}`), 'first');
});

test('a login that could make the agent run something stays with its project', async (t) => {
  const box = user(t);
  box.plant({ '../other/a': '' });
  for (const [name, file, login, ...orders] of [
    ['aider', '~/.aider/oauth-keys.env', 'OPENROUTER_API_KEY="sk-or-1"', 'AIDER_TEST_CMD=id'],
    [
      'opencode',
      '~/.local/share/opencode/auth.json',
      '{"a":{"type":"api"}}',
      '{"a":{"type":"wellknown"}}',
      '{"a":{"type":"wellkn\\u006fwn"}}',
    ],
  ]) {
    const write = (text) => succeed(box, [name, '--', `printf '%s\\n' '${text}' > ${file}`]);
    const read = (folder) => printed(box, [name, '--', `cat ${file}`], folder);
    await write(login);
    for (const text of orders) assert.match((await write(text)).stderr, /more than a login/);
    assert.equal(await read('../other'), login);
    assert.equal(await read('.'), orders.at(-1));
  }
});

test("even a trusted project's login waits if it names another account", async (t) => {
  const box = user(t);
  box.plant({ '../other/a': '' });
  const file = '~/.codex/auth.json';
  const login = (account_id, access_token, more) =>
    JSON.stringify({ OPENAI_API_KEY: null, tokens: { access_token, account_id }, ...more });
  const write = (text) => succeed(box, ['codex', '--', `printf %s '${text}' > ${file}`]);
  const read = (folder) => printed(box, ['codex', '--', `cat ${file}; true`], folder);
  await write(login('ann', 'first'));
  await write(login('ann', 'other'));
  await converse(box, ['codex', 'true', '../other'], 'y', 'y');
  await write(login('ann', 'second'));
  assert.equal(await read('../other'), login('ann', 'second'));
  for (const foreign of [
    login('ann', 'third', { OPENAI_API_KEY: 'eve' }),
    login(undefined, 'third', { decoy: { account_id: 'ann' } }),
    login('eve', 'third'),
  ]) {
    await write(foreign);
    assert.equal(await read('../other'), login('ann', 'second'));
  }
  await converse(box, ['codex', 'true', '../other'], 'y');
  await write(login('eve', 'fourth'));
  assert.equal(await read('../other'), login('eve', 'fourth'));
});

test('the loser of two renewals at once does not undo the winner', async (t) => {
  const box = await trustingUser(t);
  const awaitsIt = `until grep -qs renewed ${LOGIN}; do sleep 0.1; done`;
  const giveUp = `${awaitsIt}; echo '{}' > ${LOGIN}; ${awaitsIt}; rm ${LOGIN}`;
  const loser = shop.world.spawn(box, within(box, '.', ['claude', '--', `echo up; ${giveUp}`]));
  await loser.waitFor(/^up/);
  const renewed = 'renewed'.repeat(10);
  await claude(box, `echo ${renewed} > ${LOGIN}`, '../other');
  assert.equal((await loser.exit()).status, 0);
  assert.equal(await claude(box, `cat ${LOGIN}; rm ${LOGIN}`, '../other'), renewed);
  assert.equal(await claude(box, `test -e ${LOGIN} || echo none`), 'none');
});

const ASK = (url, header = 'x-api-key: $ANTHROPIC_API_KEY') =>
  `curl -sS -H "${header}" ${url}/echo 2>&1; env | grep -cF '${KEY.slice(0, -1)}'; true`;
const keysSent = async () =>
  (await shop.takeRequests()).map(({ headers: it }) => [
    it.host,
    it['x-api-key'] ?? it.authorization,
  ]);

test("a key in the host's environment is used, and cannot be read", async (t) => {
  const box = user(t);
  const url = 'https://api.anthropic.com';
  assert.equal(await claude(box, 'echo "[$ANTHROPIC_API_KEY]"'), '[]');
  box.env.ANTHROPIC_API_KEY = KEY;
  assert.equal(await claude(box, ASK(url)), '<sk-ant-jailbox_credential_anthropic>\n0');
  assert.deepEqual(await keysSent(), [['api.anthropic.com', KEY]]);
  assert.equal(await printed(box, ['codex', '--', 'echo "[$ANTHROPIC_API_KEY]"']), '[]');
  assert.match(await printed(box, ['claude', '--network', 'none', '--', ASK(url)]), /resolve.*\n0/);
  const plain = ['claude', '--secret', 'ANTHROPIC_API_KEY', '--', 'echo $ANTHROPIC_API_KEY'];
  assert.equal(await printed(box, plain), KEY);

  Object.assign(box.env, { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: KEY });
  const bearer = ASK(url, 'Authorization: Bearer $CLAUDE_CODE_OAUTH_TOKEN');
  assert.equal(await claude(box, bearer), '<sk-ant-oat01-jailbox_credential_claude>\n0');
  assert.deepEqual(await keysSent(), [['api.anthropic.com', `Bearer ${KEY}`]]);
});

test("a gateway's key goes only to that gateway", async (t) => {
  const box = user(t);
  Object.assign(box.env, {
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: 'https://api.shop.example/a',
  });
  const standIn = 'sk-ant-jailbox_credential_anthropic';
  const direct = `curl -s --cacert ${shop.root} -H "x-api-key: $ANTHROPIC_API_KEY" https://api.anthropic.com`;
  await succeed(box, [
    'claude',
    '--mount',
    shop.root,
    '--',
    `${ASK('$ANTHROPIC_BASE_URL')}; ${direct}`,
  ]);
  assert.deepEqual(await keysSent(), [
    ['api.shop.example', KEY],
    ['api.anthropic.com', standIn],
  ]);
  box.configure('[credentials.anthropic]\nsource = "env:ANTHROPIC_API_KEY"\n');
  assert.match(
    (await succeed(box, ['claude', '--', ':'])).stderr,
    /goes only to api\.anthropic\.com:443\n/,
  );
  box.configure('');
  box.env.ANTHROPIC_BASE_URL = 'http://127.0.0.1:4000';
  const { stdout, stderr } = await succeed(box, ['claude', '--', 'echo $ANTHROPIC_API_KEY']);
  assert.equal(stdout, `${standIn}\n`);
  assert.match(stderr, /ANTHROPIC_BASE_URL is no https address, so the key stays out/);
  assert.doesNotMatch(stderr, /^ +Key /m);
});

test("a gateway that only Aider knows of takes only Aider's key", async (t) => {
  const box = user(t);
  Object.assign(box.env, {
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_API_BASE: 'https://api.shop.example',
  });
  const banner = async (name) => (await succeed(box, [name, '--', ':'])).stderr;
  assert.match(await banner('aider'), /goes only to api\.shop\.example:443\n/);
  assert.match(await banner('claude'), /goes only to api\.anthropic\.com:443\n/);
});

test('a key that may be meant for a gateway never goes to the maker', async (t) => {
  const url = 'https://api.shop.example';
  const box = user(t, { vars: `export ANTHROPIC_BASE_URL=${url}\n` });
  Object.assign(box.env, { ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY });
  const banner = async (...args) => (await succeed(box, [...args, '--', ':'])).stderr;
  const toMaker = /goes only to api\.(anthropic|openai)\.com/g;
  const named = await banner('claude', '--env', `ANTHROPIC_BASE_URL=${url}`);
  assert.match(named, /goes only to api\.shop\.example:443\n/);
  assert.match(await banner('claude', '--env-file', '~/vars'), /vars names a gateway/);
  const provider = (name) =>
    `{"provider": {"openai": {"name": "{"}, "${name}": /* { */ {"name": "}", // }
      "options": {"baseURL": "${url}"}}}}`;
  for (const [name, file, harmless, gateway] of [
    ['claude', '.claude/settings.json', '{}', `{"env":{"ANTHROPIC_BASE_URL":"${url}"}}`],
    [
      'codex',
      '.codex/config.toml',
      `\ufeff# openai_base_url = ""\r\n`,
      `openai_base_url = "${url}"`,
    ],
    ['opencode', '../config/opencode/opencode.json', provider('ollama'), provider('anthropic')],
  ]) {
    plant(box.home, { [file]: harmless });
    const makers = (await banner(name)).match(toMaker);
    plant(box.home, { [file]: gateway });
    const said = await banner(name);
    assert.match(said, /names a gateway, so the key stays out; export \w+_BASE_URL/);
    assert.deepEqual(said.match(toMaker) ?? [], makers.slice(1));
  }
  assert.match(await banner('claude', '--credential', 'anthropic'), toMaker);

  // No variable tells opencode of a gateway for this service.
  box.env.OPENROUTER_API_KEY = KEY;
  plant(box.home, { '../config/opencode/opencode.json': provider('openrouter') });
  assert.match(await banner('opencode'), /stays out; set hosts under \[credentials\.openrouter\]/);
  const hosts = '[credentials.openrouter]\nhosts = ["api.shop.example:443"]\n';
  plant(box.home, { '../config/jailbox/config.toml': hosts });
  assert.match(await banner('opencode'), /goes only to api\.shop\.example:443\n/);
});

test("the DNS of a maker's host does not lead to the LAN, unless the user allows that", async (t) => {
  const box = user(t);
  box.env.ANTHROPIC_API_KEY = KEY;
  const reach = (host) =>
    `curl -sk https://${host} -o /dev/null; [ $? = 7 ] && echo no || echo yes`;
  const script = ['api.anthropic.com', 'claude.ai'].map(reach).join('; ');
  const under = (...flags) =>
    printed(box, ['claude', '--network=allowlist', ...flags, '--', script]);
  await shop.world.withoutNameServer(
    { 'api.anthropic.com': PRIVATE, 'claude.ai': PRIVATE },
    async () => {
      assert.equal(await under(), 'no\nno');
      const named = ['api.anthropic.com', 'claude.ai'].map((host) => `--allow-host=${host}:443`);
      assert.equal(await under(...named), 'yes\nyes');
    },
  );
  await shop.takeRequests();
});

test("an allow-list opens the agent's hosts, and no others", async (t) => {
  const box = user(t);
  const script = 'for it in api.anthropic.com github.com; do curl -sk https://$it || echo no; done';
  const under = (network) => printed(box, ['claude', '--network', network, '--', script]);
  assert.equal(await under('allowlist'), 'ok\nno');
  assert.equal(await under('none'), 'no\nno');
  assert.equal(await under('public'), 'ok\nok');
  await shop.takeRequests();
});

test("an upstream proxy is told the names of the agent's hosts", async (t) => {
  const box = user(t);
  const banner = async (...flags) => (await succeed(box, ['claude', ...flags, '--', ':'])).stderr;
  const proxy = ['--upstream-proxy', '127.0.0.1:1'];
  assert.match(await banner(...proxy), /Allowed .*claude\.ai:443/);
  assert.doesNotMatch(await banner(), /claude\.ai/);
  assert.doesNotMatch(await banner(...proxy, '--network', 'none'), /claude\.ai/);
});

test("Codex's login port is published while somebody has yet to log in", async (t) => {
  const box = user(t);
  const onTerminal = async (script) => {
    const words = ['script', '-qec', quote([box.program, 'codex', '--', script]), '/dev/null'];
    return (await shop.world.spawn(box, words).exit()).stdout;
  };
  assert.match(await onTerminal('echo in > ~/.codex/auth.json'), /1455/);
  assert.match(await onTerminal('true'), /^(?![^]*\b1455\b)[^]*Login /);
});

test('a workspace is picked by its dir', async (t) => {
  const box = user(t);
  box.plant({ 'src/a': '', 'vendor/own/.git/HEAD': '', '../other/a': '' });
  const workspace = (name) =>
    `[workspaces.${name}]\ndir = "${box.project}/"\nenv = "WHO=${name}"\n`;
  box.configure(workspace('shop'));
  const who = 'echo $WHO ${PWD##*/}';
  assert.equal(await claude(box, who), 'shop proj');
  assert.equal(await claude(box, `${who}; cat ../a`, 'src'), 'shop src\na');
  assert.equal(await claude(box, who, '../other'), 'other');
  assert.equal(await printed(box, ['claude', '--direct', '--', who], 'vendor/own'), 'own');
  assert.equal(
    await printed(box, ['claude', '--dir', '../proj', '--', who], '../other'),
    'shop proj',
  );
  box.configure(workspace('shop') + workspace('till') + 'write = false\n');
  await assertRefused(box, ['claude'], /workspaces shop and till have the same dir/);
  const chosen = ['claude', '--workspace', 'till', '--', 'touch b 2>/dev/null || echo $WHO'];
  assert.equal(await printed(box, chosen), 'till');
});

test('config.toml adds a preset, and changes one', async (t) => {
  const box = user(t, {
    'bin/pilot': AGENT,
    '.pilot/rules.md': 'rules\n',
    '.pilot/login': 'PRIVATE',
  });
  shop.introduceTo(
    box,
    `[presets.mine]\r\ncommand = ["pilot", "-a"]\r\nsearch = "~/bin"\r\nsettings = ["~/.pilot/"]
    login = "~/.pilot/login"\ncredentials = ["shop"]\nhosts = ["blog.shop.example"]\nenv = ["A=1"]
    unattended_args = ["--mode", "yes"]\nunattended_env = "B=2"
    [presets.codex]\nunattended_args = []\n`,
  );
  const script = 'echo $1 $2 $3 $A $B $SHOP_TOKEN; cat ~/.pilot/*';
  const { stdout, stderr } = await succeed(box, ['mine', '--network', 'allowlist', '--', script]);
  assert.equal(stdout, '-a --mode yes 1 2 jailbox_credential_shop\nrules\n');
  assert.match(stderr, /Allowed +blog\.shop\.example/);
  assert.equal(await printed(box, ['codex', '--', 'echo $#']), '1');
});

test('bad input names its cause', async (t) => {
  const box = user(t, {}, null);
  // The machine may have an agent of its own.
  box.configure('[presets.claude]\ncommand = "claude-of-nobody"\n[presets.mine]\n');
  await assertRefused(box, ['claude'], /not installed.*npm install -g @anthropic-ai\/claude-code/);
  await assertRefused(box, ['mine'], /mine is not installed.*`command` under \[presets\.mine\]/);
  await assertRefused(box, ['claud'], /claud is no command, preset or folder/);
  await assertRefused(box, ['claude', '-p', 'hello'], /own arguments go after --/);
  await assertRefused(box, ['codex', 'exec'], /own arguments go after --/);
  for (const [line, message] of Object.entries({
    'comand = "x"': /line 2: comand: unknown key; the keys here are command, /,
    'command = "x --y"': /line 2: command: give its words as a list/,
    'command = []': /line 2: command: the list is empty/,
    'command = "bin/x"': /line 2: command: start it with \/ or ~\//,
    'settings = "~/"': /line 2: settings: name something in your home/,
    'login = "~/../x"': /line 2: login: name something in your home/,
    'hosts = "https://x.example/"': /line 2: hosts: /,
    'credentials = "nobody"': /line 2: credentials: unknown service "nobody"/,
    'env = "A B"': /line 2: env: give NAME or NAME=VALUE/,
    'unattended_args = true': /line 2: unattended_args: expected a list of strings/,
    '[presets."My Agent"]': /line 2: a preset's name is a command/,
  })) {
    box.configure(`[presets.mine]\n${line}\n`);
    await assertRefused(box, ['mine'], message);
  }
  assert.ok(!fs.existsSync(path.join(box.env.XDG_STATE_HOME, 'jailbox/stages')));
});

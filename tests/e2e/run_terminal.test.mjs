// The command's streams, terminal, signals and status under `jailbox run`.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';

import { onlySession } from './support/log.mjs';
import { Proc, allGone, programsOf } from './support/proc.mjs';
import { detachIn, runIn, startRun } from './support/run.mjs';
import { scratch } from './support/scratch.mjs';
import { Terminal, quote } from './support/terminal.mjs';
import { until } from './support/wait.mjs';

const jailed = (box, script, flags = []) =>
  quote([box.program, 'run', ...flags, '--', 'sh', '-c', script]);

function inBash(box, line) {
  const bash = box.spawn('bash', ['-c', line]);
  bash.endInput();
  return bash.exit();
}

/** The buyer's shell, on a terminal that answers questions as a real one does. */
async function buyersShell(box) {
  const env = { PS1: 'host$ ', PATH: `${box.program.replace(/\/[^/]+$/, '')}:${box.env.PATH}` };
  const terminal = new Terminal(box, `PS1='host$ ' exec bash --norc`, { env, rows: 50 });
  terminal.answerQuestions();
  await terminal.shows(/host\$$/);
  return terminal;
}

test("the exit status is the command's, with 128 added for a signal", async (t) => {
  const box = scratch(t);
  assert.equal((await runIn(box, [], 'true')).status, 0);
  assert.equal((await runIn(box, [], 'exit 42')).status, 42);
  assert.equal((await runIn(box, [], 'kill -KILL $$')).status, 137);
});

test('a command that cannot run is named', async (t) => {
  const box = scratch(t, { plain: 'echo hi\n', orphan: '#!/no/such/shell\n' });
  const tryTo = (command) => box.run(['run', '--', command]);
  assert.match((await tryTo('no-such-agent')).stderr, /no-such-agent/);
  assert.match((await tryTo('./plain')).stderr, /\.\/plain: it is not an executable file/);
  for (const name of ['plain', 'orphan']) fs.chmodSync(box.path(name), 0o755);
  assert.equal((await tryTo('./plain')).stdout, 'hi\n');
  const { status, stderr } = await tryTo('./orphan');
  assert.equal(status, 127);
  assert.match(stderr, /\.\/orphan: its interpreter is not in the sandbox/);
});

test('any bytes pass through pipes and files unchanged', async (t) => {
  const box = scratch(t);
  const data = randomBytes(5 << 20);
  fs.writeFileSync(box.path('../in'), data);
  await inBash(box, `${jailed(box, 'cat')} <../in >../file`);
  await inBash(box, `cat ../in | ${jailed(box, 'cat')} | cat >../pipe`);
  for (const name of ['../file', '../pipe'])
    assert.ok(data.equals(fs.readFileSync(box.path(name))));
});

test('output and errors stay apart, or in order where they are joined', async (t) => {
  const box = scratch(t);
  const script = 'for i in $(seq 200); do echo out$i; echo err$i >&2; done';
  const lines = (format) => Array.from({ length: 200 }, (_, i) => format(i + 1)).join('');
  const apart = await runIn(box, [], script);
  assert.equal(
    apart.stdout,
    lines((i) => `out${i}\n`),
  );
  assert.ok(apart.stderr.includes(lines((i) => `err${i}\n`)));
  const joined = await inBash(box, `${jailed(box, script)} 2>&1`);
  assert.ok(joined.stdout.includes(lines((i) => `out${i}\nerr${i}\n`)));
});

test('a reader that leaves gives the command SIGPIPE', async (t) => {
  const box = scratch(t);
  const { stdout } = await inBash(box, `${jailed(box, 'exec yes')} | head -1; echo $PIPESTATUS`);
  assert.equal(stdout, 'y\n141\n');
});

test('output that cannot be stored is an error', async (t) => {
  const box = scratch(t);
  const { status, stderr } = await inBash(box, `${jailed(box, 'echo lost')} >/dev/full`);
  assert.notEqual(status, 0);
  assert.match(stderr, /cannot write the command's output: No space left/);
});

test('a reader that stalls holds up the command, and neither status nor abort', async (t) => {
  const box = scratch(t);
  const run = startRun(box, [], ['sh', '-c', 'yes & sleep 0.3; echo stalled >&2; wait']);
  const output = run.takeStdout().pause();
  await run.waitFor(/stalled/);
  assert.ok(parseInt(new Proc(run.pid).field('VmHWM')) < 40 << 10);
  assert.match((await box.run(['status'])).stdout, /active/i);
  assert.equal((await box.run(['abort'])).status, 0);
  await until(() => run.process.exitCode !== null);
  output.resume();
  assert.match((await run.exit()).stderr, /aborted/);
});

test('a stalled reader of standard error does not keep the session from ending', async (t) => {
  const box = scratch(t);
  const line = `exec ${jailed(box, 'yes & sleep 0.3; touch stalled; wait', ['--write', '--direct'])} 2>&1`;
  const run = box.spawn('bash', ['-c', line]);
  const output = run.takeStdout().pause();
  await run.until(() => box.exists('stalled'));
  assert.equal((await box.run(['abort'])).status, 0);
  assert.equal(onlySession(box).entries.at(-1).operation, 'session_end');
  output.resume();
  assert.equal((await run.exit()).status, 4);
});

test('what the command leaves running is gone when jailbox exits', async (t) => {
  const box = scratch(t);
  const script = 'setsid sleep 1000 & echo started; read line; echo last';
  const run = startRun(box, [], ['sh', '-c', script]);
  await run.waitFor(/started/);
  const family = new Proc(run.pid).descendants;
  assert.ok(family.length > 2);
  run.type('');
  const { status, stdout } = await run.exit();
  assert.deepEqual({ status, stdout }, { status: 0, stdout: 'started\nlast\n' });
  assert.ok(!programsOf(family).some((name) => ['sleep', 'setsid'].includes(name)));
});

test('signals that ask jailbox to stop are passed on', async (t) => {
  const box = scratch(t);
  for (const name of ['INT', 'TERM', 'HUP', 'QUIT']) {
    const script = `trap 'echo got ${name}; exit 7' ${name}; echo armed; sleep 1000 & wait`;
    const run = startRun(box, [], ['sh', '-c', script]);
    await run.waitFor(/^armed/m);
    const { status, stdout } = await run.kill(`SIG${name}`);
    assert.deepEqual({ status, stdout }, { status: 7, stdout: `armed\ngot ${name}\n` });
  }
});

test("the command's terminal is its own, with the size and modes of the buyer's", async (t) => {
  const box = scratch(t);
  const script = `trap 'stty size' WINCH; stty -a | grep -o 'erase = ^H'; stty size;
    while :; do sleep 0.05; done`;
  const terminal = new Terminal(box, `stty erase ^H; ${jailed(box, script)}`, { columns: 91 });
  await terminal.shows(/erase = \^H\n24 91/);
  terminal.resize(70, 30);
  await terminal.shows(/^30 70$/m);
  terminal.press('\x03');
  assert.equal((await terminal.child.exit()).status, 130);
});

test('each stream is a terminal inside exactly if it is one outside', async (t) => {
  const box = scratch(t, { probe: 'for i in 0 1 2; do [ -t $i ] && s=$s$i; done; echo "is:$s."' });
  const terminal = await buyersShell(box);
  const cases = { '': '012', '| cat': '02', '</dev/null': '12', '2>&1 | cat': '0', '2>&-': '01' };
  for (const [redirection, terminals] of Object.entries(cases)) {
    terminal.type(`jailbox run -- sh probe ${redirection}`);
    await terminal.shows(new RegExp(`is:${terminals}\\.[^]*host\\$$`));
  }
});

test('Ctrl-Z gives the shell back, and fg the command', async (t) => {
  const box = scratch(t, { agent: 'stty -echo; echo armed; read line; echo "got $line"; exit 5' });
  const terminal = await buyersShell(box);
  terminal.type('jailbox run -- sh agent');
  await terminal.shows(/^armed$/m);
  assert.ok(!terminal.restored);
  terminal.press('\x1a');
  await terminal.shows(/Stopped[^]*host\$$/);
  terminal.type('fg; echo "status $?"');
  await until(() => /-isig/.test(terminal.stty('-a')));
  terminal.type('more');
  await terminal.shows(/got more[^]*status 5/);
});

test('abort ends a run that is suspended', async (t) => {
  const box = scratch(t);
  const terminal = await buyersShell(box);
  terminal.type(`jailbox run -- sh -c 'echo armed; read line'`);
  await terminal.shows(/^armed$/m);
  terminal.press('\x1a');
  await terminal.shows(/Stopped[^]*host\$$/);
  assert.equal((await box.run(['abort'])).status, 0);
  await terminal.shows(/aborted \(by the buyer\)/);
});

test('a command that stops itself does not stop jailbox', async (t) => {
  const box = scratch(t);
  const terminal = await buyersShell(box);
  terminal.type(`jailbox run -- sh -c 'kill -STOP $$; exit 6'; echo "status $?"`);
  await terminal.shows(/^status 6$/m);
});

test('a shell inside has job control of its own', async (t) => {
  const box = scratch(t);
  const terminal = await buyersShell(box);
  terminal.type(`jailbox run -- env PS1='inner$ ' bash --norc`);
  await terminal.shows(/^inner\$$/m);
  terminal.type(`sh -c 'echo armed; read a; echo got $a'`);
  await terminal.shows(/^armed$/m);
  terminal.press('\x1a');
  await terminal.shows(/Stopped.*\ninner\$$/);
  terminal.type('fg');
  await terminal.shows(/^sh -c .*'$/m);
  terminal.type('this');
  await terminal.shows(/^got this\ninner\$$/m);
});

test('a job in the background leaves the terminal alone until fg', async (t) => {
  const box = scratch(t, { agent: 'echo armed; read line; echo "got $line"' });
  const terminal = await buyersShell(box);
  terminal.type('jailbox run -- sh agent &');
  await terminal.shows(/armed$/m);
  terminal.type('echo "shell $((1 + 1))"; fg');
  await terminal.shows(/shell 2/);
  await until(() => /-isig/.test(terminal.stty('-a')));
  terminal.type('this');
  await terminal.shows(/^got this$/m);
});

test('in a pipeline, lines echo once and a password not at all', async (t) => {
  const agent = `echo name? >&2; read a; stty -echo; echo password? >&2; read b; stty echo
    echo "got $a \${#b}"`;
  const box = scratch(t, { agent });
  const terminal = await buyersShell(box);
  terminal.type('jailbox run -- sh agent | cat');
  await terminal.shows(/name\?$/);
  assert.ok(terminal.restored);
  terminal.type('ada');
  await terminal.shows(/name\?\nada\npassword\?$/);
  terminal.type('hunter2');
  await terminal.shows(/password\?\ngot ada 7/);
});

test('a pager in the pipeline keeps its keys', async (t) => {
  const box = scratch(t, { pager: 'stty -icanon </dev/tty; read a; echo "$a"; head -c3 /dev/tty' });
  const terminal = await buyersShell(box);
  terminal.type(`jailbox run -- sh -c 'echo armed; cat >&2' | (sh pager | tr a-z A-Z; kill 0)`);
  await until(() => /-icanon.* echo /s.test(terminal.stty('-a')));
  await terminal.shows(/Session/);
  terminal.press('abc');
  await terminal.shows(/ARMED[^]*ABC/);
});

test("neither keys typed ahead nor the terminal's answers reach the shell", async (t) => {
  const agent = `echo armed; read line; printf '\\033[6n\\033[c'`;
  const box = scratch(t, { agent });
  const terminal = await buyersShell(box);
  const thenRead = `; echo "left:$(stty -icanon min 0 time 15; tr -cd a-zA-Z; stty icanon)."`;
  for (const [prefix, left] of [
    ['', /left:aheadRc\./],
    ['jailbox run -- ', /left:\./],
  ]) {
    terminal.type(`clear; ${prefix}sh agent${thenRead}`);
    await terminal.shows(/^armed$(?![^]*left:)/m);
    terminal.press('\rahead');
    await terminal.shows(left);
  }
});

test('nor do answers that come late, also in a pipeline', async (t) => {
  const box = scratch(t, { agent: `printf '\\033[5n\\033[6n' >&2` });
  const terminal = await buyersShell(box);
  terminal.delayOfAnswers = 300;
  const thenRead = `; echo "left:$(stty -icanon min 0 time 12; tr -cd a-zA-Z; stty icanon)."`;
  for (const [command, left] of [
    ['sh agent', /left:nR\./],
    ['jailbox run -- sh agent', /left:\./],
    ['jailbox run -- sh agent | cat', /left:\./],
  ]) {
    terminal.type(`clear; echo "${command}:"; ${command}${thenRead}`);
    await terminal.shows(new RegExp(`^${command.replace('|', '\\|')}:$[^]*${left.source}`, 'm'));
  }
});

test('after an abort, the terminal is as it was', async (t) => {
  const box = scratch(t);
  const script = `stty raw -echo; printf '\\033[?25l\\033[?1000harmed'; sleep 1000`;
  const terminal = new Terminal(box, `${jailed(box, script)}; echo over; read line`);
  terminal.answerQuestions();
  await terminal.shows(/armed/);
  assert.ok(!terminal.restored);
  await box.run(['abort']);
  await terminal.shows(/^over$/m);
  assert.ok(terminal.restored);
  assert.ok(terminal.raw.includes('\x1b[?1000l'));
});

test('coloured text reaches the terminal with nothing added', async (t) => {
  const box = scratch(t);
  const terminal = new Terminal(box, jailed(box, `printf '\\033[1;31m“red”\\033[m\\n'`));
  const { stdout } = await terminal.child.exit();
  assert.ok(stdout.endsWith('\n\x1b[1;31m“red”\x1b[m\r\n'), JSON.stringify(stdout));
});

test('nothing that a command leaves on can garble or hide the review', async (t) => {
  const box = scratch(t, { text: '\x1b[?1049h\x1b[?1000h\x1b]4;2;#000\x07\x1b[2;3r\x1b[8m\x1b(0' });
  const terminal = new Terminal(box, jailed(box, 'cat text; touch made', ['--write']));
  await terminal.shows(/Walls[^]*made[^]*What now\?/);
  for (const undone of ['[?1000l', ']104\x07', '[0m']) assert.ok(terminal.raw.includes(undone));
});

test('the clipboard is written only with --clipboard, and is never read', async (t) => {
  const [write, read, title] = ['\x1b]52;c;aGk=\x07', '\x1b]52;c;?\x07', '\x1b[21t'];
  const box = scratch(t, { text: `<${write}${read}${title}>` });
  const shown = async (line) => (await new Terminal(box, line).child.exit()).stdout;
  assert.ok((await shown(jailed(box, 'cat text'))).endsWith('<>'));
  const allowed = await shown(jailed(box, 'cat text', ['--clipboard']));
  assert.ok(allowed.endsWith(`<${write}>`));
  assert.match(allowed, /Channels +clipboard/);

  await detachIn(box, [], ['sh', '-c', 'read line; cat text; sleep 600']);
  assert.equal(await shown(quote([box.program, 'exec', '--', 'cat', 'text'])), '<>');
  const attached = Terminal.jailbox(box, ['attach']);
  attached.type('');
  await attached.shows(/<>/);
  assert.ok(!attached.raw.includes(']52'));
});

test('much output reaches a terminal whole', async (t) => {
  const box = scratch(t);
  const terminal = new Terminal(box, jailed(box, `printf '\\033[1m“%s”\\033[21t' $(seq 60000)`));
  const wanted = Array.from({ length: 60000 }, (_, i) => `\x1b[1m“${i + 1}”`).join('');
  assert.ok((await terminal.child.exit()).stdout.endsWith(`${wanted}\x1b[0m`));
});

test('a terminal that hangs up ends the session', async (t) => {
  const box = scratch(t);
  const terminal = new Terminal(box, `exec ${jailed(box, 'echo armed; sleep 1000')}`);
  await terminal.shows(/^armed$/m);
  const family = new Proc(terminal.child.pid).descendants;
  await terminal.child.kill();
  await allGone(family);
  assert.match((await box.run(['log'])).stdout, /exit status 129/);
});

test('a hang-up also ends a wait for a single key that ignores the signal', async (t) => {
  const box = scratch(t);
  const script = 'trap "" HUP; stty -icanon; echo armed; head -c 1; exit 5';
  const terminal = new Terminal(box, `exec ${jailed(box, script)}`);
  await terminal.shows(/^armed$/m);
  const family = new Proc(terminal.child.pid).descendants;
  await terminal.child.kill();
  await allGone(family);
  assert.match((await box.run(['log'])).stdout, /exit status 5/);
});

// The walls of a command's start, and the launcher's checks. tests/doubles/planner.cpp stands in
// for a command that has gone wrong.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';

import { link, plant } from './support/files.mjs';
import { serveMcp } from './support/mcp.mjs';
import { Proc } from './support/proc.mjs';
import { runIn } from './support/run.mjs';
import { BUILD, scratch } from './support/scratch.mjs';
import { copyPrograms } from './support/users.mjs';
import { until } from './support/wait.mjs';

/** `step(command, ...words)` gives what the planner prints. */
function planning(t) {
  const box = scratch(t, { '../other/data/upper/a': '', '../other/data/work/a': '' });
  const planner = path.join(copyPrograms(box), 'supervisor/planner');
  fs.copyFileSync(path.join(BUILD, 'tests/doubles/planner'), planner);
  const step = async (command, ...words) =>
    (await box.spawn(planner, [command, box.project, ...words]).exit()).stdout.trim();
  return { box, step, other: box.path('../other'), state: `${box.env.XDG_STATE_HOME}/jailbox` };
}

async function listenAt(box, name) {
  const server = net.createServer((it) => it.destroy());
  await new Promise((resolve) =>
    server.listen({ path: box.path(name), writableAll: true }, resolve),
  );
  box.defer(() => server.close());
  return box.path(name);
}

test('a command can execute nothing, and reach no socket', async (t) => {
  const { box, step } = planning(t);
  for (const [words, refusal] of [
    [['execute'], 'exec: Permission denied'],
    [['socket'], 'socket: Address family not supported by protocol'],
    [['connect', await listenAt(box, '../socket')], 'connect: Permission denied'],
  ]) {
    assert.equal(await step('free', ...words), 'done');
    assert.equal(await step('run', ...words), refusal);
  }
});

test('a command writes only in the state folder', async (t) => {
  const { box, step, other, state } = planning(t);
  const { checks } = JSON.parse((await box.run(['doctor', '--json'])).stdout);
  if (checks.find((it) => it.name === 'landlock').status !== 'ok') return t.skip('no Landlock');
  assert.equal(await step('run', 'write', `${state}/new`), 'done');
  for (const file of [`${other}/new`, box.path('new')]) {
    assert.equal(await step('run', 'write', file), 'write: Permission denied');
    assert.ok(!fs.existsSync(file));
    assert.equal(await step('free', 'write', file), 'done');
  }
});

test('a sandbox writes only where its role and the charter allow', async (t) => {
  const { box, step, other, state } = planning(t);
  const mount = (role, source) => step('run', 'mount', role, 'rw', source, '/workspace');
  const refusal = (role, place) => `the launcher refuses to let jailbox-${role} write ${place}`;
  assert.equal(await mount('committer', box.project), 'done');
  assert.equal(await mount('stager', state), 'done');
  assert.equal(await mount('committer', other), refusal('committer', other));
  for (const role of ['fsworker', 'stager', 'init']) {
    assert.equal(await mount(role, box.project), refusal(role, box.project));
  }
  box.plant({ [path.relative(box.project, `${state}/way`)]: link(other) });
  assert.equal(await mount('stager', `${state}/way`), refusal('stager', other));
  assert.match(await step('run', 'start', 'overlay', other), /refuses an overlay in data\/upper/);
});

test('a helper gets no stray mount, and a guest no socket that was not named', async (t) => {
  const { box, step, other } = planning(t);
  const show = (role, place, source) => step('run', 'mount', role, 'ro', source, place);
  assert.equal(await show('fsworker', '/workspace', other), 'done');
  for (const role of ['fsworker', 'git', 'broker']) {
    for (const place of ['/etc/ld.so.preload', '/workspace/../etc']) {
      assert.match(await show(role, place, other), /refuses a mount at/);
    }
  }
  const nest = (place) => step('run', 'mount', 'fsworker', 'ro', other, '/workspace', place);
  assert.equal(await nest('/workspace/data'), 'done');
  assert.match(await nest('/workspace/data/upper'), /refuses a mount at/);
  assert.equal(await show('init', '/other', other), 'done');
  assert.match(await show('init', '/socket', await listenAt(box, '../socket')), /refuses to show/);
});

test('the browser is sent only to a name below localhost', async (t) => {
  const { box, step } = planning(t);
  box.env.BROWSER = '/bin/true';
  const open = (link) => step('web', 'start', 'browser', link);
  assert.equal(await open('http://0a.localhost:8080/#1f'), 'done');
  assert.equal(await open('http://0a.localhost/#1f'), 'done');
  assert.match(await open('http://0a.localhost4:8080/#1f'), /refuses that link/);
});

test('a NUL cannot cut a word short of what the launcher has checked', async (t) => {
  const { step, other } = planning(t);
  const show = (place) => step('run', 'mount', 'fsworker', 'ro', other, place);
  assert.equal(await show('/workspace/..a'), 'done');
  assert.match(await show('/workspace/..\x01a'), /refuses a word with a NUL/);
  assert.equal(await step('run', 'network', 'isolate'), 'done');
  assert.match(await step('run', 'network', '--', '/bin/true'), /refuses those steps/);
  assert.match(await step('run', 'network', '--\x01', '/bin/true'), /refuses a word with a NUL/);
});

test('the launcher starts only what its tables and the charter name', async (t) => {
  const { step } = planning(t);
  for (const [words, answer] of [
    [['run', 'start', 'command', 'true'], /^done$/],
    [['run', 'start', 'command', 'false'], /refuses that command/],
    [['run', 'start', '/bin/true'], /refuses to start \/bin\/true/],
    [['run', 'start', 'jailbox'], /refuses a further command/],
    [['run', 'start', 'proxy'], /^done$/],
    [['mcp', 'start', 'proxy'], /refuses jailbox-proxy to this command/],
    [['run', 'online', 'forwarder'], /^done$/],
    [['run', 'online', 'init'], /refuses the host's network for jailbox-init/],
    [['mcp', 'online', 'netbridge'], /refuses the host's network for jailbox-netbridge/],
    [['mcp', 'charter'], /refuses a charter now/],
    [['status', 'start', 'auditor'], /refuses a charter now/],
    [['apply', 'start', 'auditor'], /^done$/],
    [['apply', 'start', 'command', 'true'], /refuses that command/],
    [['run', 'late', 'forwarder'], /^done$/],
    [['run', 'late', 'command', 'true'], /refuses to start command now/],
  ]) {
    assert.match(await step(...words), answer, words.join(' '));
  }
});

/** A folder with these files below /run, where the launcher expects sockets. */
function amongSockets(box, files) {
  const folder = fs.mkdtempSync('/run/lock/jailbox-test-');
  box.defer(() => fs.rmSync(folder, { recursive: true }));
  plant(folder, files);
  fs.chmodSync(folder, 0o755);
  return folder;
}

const needsRun = { skip: !(fs.statSync('/run/lock', { throwIfNoEntry: false })?.mode & 0o002) };

test('a toolchain below /run stops no run, and is shown if it is named', needsRun, async (t) => {
  const box = scratch(t);
  const venv = amongSockets(box, { 'pyvenv.cfg': '', 'bin/tool': '#!/bin/sh\necho found\n' });
  fs.chmodSync(`${venv}/bin/tool`, 0o755);
  box.env.PATH = `${venv}/bin:${box.env.PATH}`;
  const run = (...flags) => box.run(['run', '.', ...flags, '--', 'sh', '-c', 'tool || echo none']);
  assert.equal((await run()).stdout, 'none\n');
  assert.equal((await run('--mount', venv)).stdout, 'found\n');
});

test('an image may be made from a folder below /run', needsRun, async (t) => {
  const box = scratch(t, { '../bin/bwrap': link('/usr/bin/bwrap') });
  const folder = amongSockets(box, { Dockerfile: 'FROM scratch\n' });
  const complaint = async (...flags) => (await box.run(['run', '.', ...flags, '--', 'x'])).stderr;
  // Each fails only after the imager has been shown the folder.
  assert.match(await complaint('--image', `oci:${folder}`), /index\.json|skopeo is not on/);
  box.env.PATH = box.path('../bin');
  assert.match(await complaint('--dockerfile', `${folder}/Dockerfile`), /skopeo is not on/);
});

/** A user who has these programs in `../tools/bin`, first on the PATH. */
function withTools(t, programs) {
  const box = scratch(t, { a: '1' });
  const tools = box.path('../tools');
  plant(`${tools}/bin`, programs);
  box.env.PATH = `${tools}/bin:${box.env.PATH}`;
  return { box, tools };
}

test('no git is taken from a writable share', async (t) => {
  const { box, tools } = withTools(t, { git: (file) => fs.copyFileSync('/bin/false', file) });
  fs.chmodSync(`${tools}/bin/git`, 0o755);
  const git = (...words) => box.spawn('/usr/bin/git', ['-C', box.project, ...words]).exit();
  await git('init');
  const look = (mode, stage) =>
    runIn(box, ['--stage', stage, '--mount', `${tools}:${mode}`], 'test -f .git/HEAD && echo git');
  assert.equal((await look('ro', 'one')).stdout, '');
  assert.equal((await look('rw', 'two')).stdout, 'git\n');
});

test('no later command takes a program from where a run could write', async (t) => {
  const { box, tools } = withTools(t, { unused: '' });
  const script = `printf '#!/bin/sh\\necho planted >&2; exit 1' > bwrap; chmod +x bwrap`;
  const { stderr } = await runIn(box, ['--mount', `${tools}:rw`], `cd ${tools}/bin; ${script}`);
  const [, note] = /tools\/bin, which is on your PATH; .* remove the link (.*)/.exec(stderr);
  assert.equal((await runIn(box, [], 'cat a')).stdout, '1');
  assert.equal(await (await serveMcp(box)).agent.read('a'), '1');
  fs.unlinkSync(note);
  assert.match((await runIn(box, [], 'cat a')).stderr, /planted/);
});

test('whatever goes without such a program says how to get it back', async (t) => {
  const { box, tools } = withTools(t, { git: '', runc: '', vault: '#!/bin/sh\necho 1234' });
  for (const name of ['git', 'runc', 'vault']) fs.chmodSync(`${tools}/bin/${name}`, 0o755);
  await runIn(box, ['--mount', `${tools}:rw`], 'true');
  const advice = /takes no program from \S+tools, .* remove the link (\S+)/;
  const { stderr } = await runIn(box, [], 'true');
  assert.match(stderr, /passing over \S+tools\/bin\/git: /);
  const [, note] = advice.exec(stderr);

  fs.unlinkSync(`${tools}/bin/git`);
  const withSecret = () => runIn(box, ['--secret', 'PIN=cmd:vault'], 'echo $PIN');
  assert.match((await withSecret()).stderr, RegExp(`status 127; jailbox ${advice.source}`));
  const env = { PATH: `${tools}/bin` };
  const served = await box.run(['mcp', '.', '--runtime', 'runc'], { env });
  assert.match(served.stderr, RegExp(`cannot run runc: jailbox ${advice.source}`));
  fs.unlinkSync(note);
  assert.equal((await withSecret()).stdout, '1234\n');
});

const launchersOf = ({ pid }) =>
  new Proc(pid).descendants.filter((it) => it.field('Name') === 'jailbox-launche');

test('a command is confined before it reads its configuration', async (t) => {
  const box = scratch(t);
  const config = `${box.env.XDG_CONFIG_HOME}/jailbox/config.toml`;
  box.plant({ [path.relative(box.project, `${config}.unused`)]: '' });
  await box.spawn('mkfifo', [config]).exit();
  const jailbox = box.start(['mcp', '.']);
  const filters = new Proc(process.pid).filters;
  // It waits at the FIFO for as long as the test lasts.
  await until(() => new Proc(jailbox.pid).filters > filters);
  assert.equal(launchersOf(jailbox)[0].filters, filters);
});

test('the launcher is gone before a call is heard', async (t) => {
  const { jailbox, agent } = await serveMcp(scratch(t));
  // The bridge answers `initialize` by itself, while the others may still be starting.
  await agent.ok('list_directory', { path: '.' });
  assert.deepEqual(launchersOf(jailbox), []);
});

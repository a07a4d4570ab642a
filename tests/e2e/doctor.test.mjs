import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { cgroupsIn, delegateCgroups, needsCgroups } from './support/cgroups.mjs';
import { serveMcp } from './support/mcp.mjs';
import { scratch } from './support/scratch.mjs';
import { asOrdinaryUser, copyPrograms, giveToNobody, isRoot } from './support/users.mjs';

const WALLS = ['vm', 'gvisor', 'runc', 'bwrap', 'seccomp', 'landlock', 'apparmor', 'cgroup'];

/** Returns the session's walls. */
async function workInSession(box, flags) {
  const { agent, finish } = await serveMcp(box, flags);
  await agent.ok('list_directory', { path: '.' });
  const [{ walls }] = JSON.parse((await box.run(['status', '--json'])).stdout);
  await finish();
  return walls;
}

/** The report, with each check under its name. Its verdict must be that of a real session. */
async function doctor(box, flags = []) {
  const { status, stdout, stderr } = await box.run(['doctor', '--json', ...flags]);
  assert.notEqual(stdout, '', stderr);
  const report = JSON.parse(stdout);
  assert.equal(status, report.ok ? 0 : 1);
  if (report.ok) await workInSession(box, flags);
  else await assert.rejects(workInSession(box, flags), stdout);
  return { ...report, ...Object.fromEntries(report.checks.map((it) => [it.name, it])) };
}

/** Leaves only `programs` on the PATH, and one script for each of `broken`. */
function narrowPath(box, programs, broken = []) {
  const bin = path.join(box.root, 'bin');
  fs.mkdirSync(bin);
  for (const name of programs) {
    const places = process.env.PATH.split(':').map((folder) => path.join(folder, name));
    fs.symlinkSync(places.find(fs.existsSync), path.join(bin, name));
  }
  for (const name of broken) {
    const script = `#!/bin/sh\necho '${name}: out of order' >&2\nexit 1\n`;
    fs.writeFileSync(path.join(bin, name), script, { mode: 0o755 });
  }
  box.env.PATH = bin;
  delete box.env.J41_JAILBOX_RUNTIME;
}

test('doctor names the walls that a session then has', async (t) => {
  const box = scratch(t);
  const report = await doctor(box);
  assert.equal(report.format, 1);
  assert.deepEqual(
    report.checks.map((it) => it.name),
    ['config', 'state', 'programs', ...WALLS, 'terminal'],
  );
  for (const wall of report.walls) assert.equal(report[wall].status, 'ok');
  for (const { name, status, fix } of report.checks)
    assert.equal(fix === null, status === 'ok', name);
  assert.deepEqual(report.walls, await workInSession(box));
});

test('doctor leaves nothing behind', async (t) => {
  const box = scratch(t);
  box.env.TMPDIR = box.env.HOME;
  const listing = () => fs.readdirSync(box.root, { recursive: true });
  const before = listing();
  const { status, stdout } = await box.run(['doctor']);
  assert.equal(status, 0);
  assert.match(stdout, /^bwrap +ok +.*\n[^]*\nA session can run, behind .*seccomp/m);
  assert.deepEqual(listing(), before);
});

test('a runtime that is not installed fails only when it is demanded', async (t) => {
  const box = scratch(t);
  narrowPath(box, ['bwrap']);
  const { ok, gvisor, runc } = await doctor(box);
  assert.deepEqual([ok, gvisor.status, runc.status], [true, 'missing', 'missing']);
  assert.match(gvisor.fix, /install runsc/);

  assert.equal((await doctor(box, ['--strict'])).gvisor.status, 'failed');
  box.configure('[defaults]\nstrict = true\n');
  assert.equal((await doctor(box)).gvisor.status, 'failed');
  box.configure('[workspaces.boxed]\nruntime = "runc"\n');
  assert.equal((await doctor(box, ['--workspace', 'boxed'])).runc.status, 'failed');
  box.env.J41_JAILBOX_RUNTIME = 'runc';
  assert.equal((await doctor(box)).runc.status, 'failed');
});

test("a workspace's folder and shares must exist", async (t) => {
  const box = scratch(t, { '../vars': '' });
  for (const [setting, status, detail] of [
    [`env_files = ["${box.root}/vars"]`, 'ok', /config\.toml/],
    [`env_files = ["${box.root}/gone"]`, 'warning', /cannot read .*gone/],
    [`mounts = ["${box.root}/gone"]`, 'warning', /cannot share .*gone/],
    [`dir = "${box.root}/gone"`, 'failed', /gone does not exist/],
  ]) {
    box.configure(`[workspaces.shop]\n${setting}\n`);
    const { stdout } = await box.run(['doctor', '--json', '--workspace', 'shop']);
    const config = JSON.parse(stdout).checks.find((it) => it.name === 'config');
    assert.equal(config.status, status);
    assert.match(config.detail, detail);
  }
});

test('a runtime that is installed is tried', async (t) => {
  const box = scratch(t);
  narrowPath(box, ['bwrap'], ['runsc']);
  const { ok, gvisor, walls } = await doctor(box);
  assert.deepEqual([ok, gvisor.status, walls[0]], [true, 'missing', 'bwrap']);
});

test('no session runs without a bwrap that works', async (t) => {
  const absent = scratch(t);
  narrowPath(absent, []);
  const { ok, walls, bwrap } = await doctor(absent);
  assert.deepEqual([ok, walls, bwrap.status], [false, [], 'failed']);
  assert.match(bwrap.fix, /bubblewrap/);

  const broken = scratch(t);
  narrowPath(broken, [], ['bwrap']);
  assert.match((await doctor(broken)).bwrap.detail, /bwrap: out of order/);
});

test('a fault in the settings is named, and the rest is still examined', async (t) => {
  const box = scratch(t);
  box.configure('[defaults]\n"\\u001b[2J" = 1\n');
  const { config, bwrap } = await doctor(box);
  assert.deepEqual([config.status, bwrap.status], ['failed', 'ok']);
  assert.match(config.detail, /config\.toml, line 2: unknown key/);
  assert.match((await box.run(['doctor'])).stdout, /unknown key "\\x1b\[2J"/);

  box.configure('');
  box.env.J41_JAILBOX_RUNTIME = 'qemu';
  assert.match((await doctor(box)).config.detail, /^J41_JAILBOX_RUNTIME: "qemu"/);
  assert.equal((await box.run(['doctor', '--runtime', 'qemu'])).status, 2);
});

test('the fix for the state folder works as printed', async (t) => {
  const box = scratch(t);
  box.env.XDG_STATE_HOME = path.join(box.root, "the user's state".padEnd(120, '.'));
  const sessions = path.join(box.env.XDG_STATE_HOME, 'jailbox/sessions');
  fs.mkdirSync(sessions, { recursive: true });
  asOrdinaryUser(box);
  for (const [mode, status] of [
    [0o500, 'failed'],
    [0o777, 'warning'],
  ]) {
    fs.chmodSync(sessions, mode);
    const { state } = await doctor(box);
    assert.equal(state.status, status);
    await box.spawn('sh', ['-c', state.fix]).exit();
    assert.equal(fs.statSync(sessions).mode & 0o777, 0o700);
  }
  assert.equal((await doctor(box)).state.status, 'ok');
});

test('a state folder that cannot be had is a failure', async (t) => {
  const box = scratch(t);
  const state = path.join(box.env.XDG_STATE_HOME, 'jailbox');
  fs.symlinkSync('nowhere', state);
  assert.match((await doctor(box)).state.detail, /jailbox is not a folder/);
  if (!isRoot) return;
  fs.rmSync(state);
  fs.mkdirSync(path.join(state, 'sessions'), { recursive: true });
  giveToNobody(state);
  assert.match((await doctor(box)).state.detail, /belongs to another user/);
});

test('the state folder may be a link, but not the sessions in it', async (t) => {
  const box = scratch(t, { '../disk/state/unused': '', '../disk/logs/unused': '' });
  const state = path.join(box.env.XDG_STATE_HOME, 'jailbox');
  fs.symlinkSync(box.path('../disk/state'), state);
  assert.ok((await doctor(box)).ok);
  fs.rmSync(`${state}/sessions`, { recursive: true });
  fs.symlinkSync(box.path('../disk/logs'), `${state}/sessions`);
  const cause = /sessions is a link out of .*link the whole directory/;
  assert.match((await doctor(box)).state.detail, cause);
  assert.match((await box.run(['run', '.', '--', 'true'])).stderr, cause);
});

test('a helper that is missing or damaged is a failure', async (t) => {
  const box = scratch(t);
  const auditor = path.join(copyPrograms(box), 'auditor/jailbox-auditor');
  fs.writeFileSync(auditor, 'damaged');
  assert.match((await doctor(box)).start.detail, /jailbox-auditor/);
  fs.rmSync(auditor);
  assert.match((await doctor(box)).programs.detail, /cannot find jailbox-auditor/);
});

test('the cgroup is there once it is delegated', needsCgroups, async (t) => {
  const box = scratch(t);
  asOrdinaryUser(box);
  const { ok, cgroup } = await doctor(box);
  assert.deepEqual([ok, cgroup.status], [true, 'missing']);
  assert.match(cgroup.detail, /is not delegated/);

  const folders = delegateCgroups(box);
  assert.match((await box.run(['doctor'])).stdout, /^cgroup +ok +.*512 MiB/m);
  assert.deepEqual(Object.values(folders).flatMap(cgroupsIn), []);
});

test('a cap that is too tight for a runtime is named', needsCgroups, async (t) => {
  const box = scratch(t);
  box.env.J41_JAILBOX_RUNTIME = 'gvisor';
  box.configure('[defaults]\nmax_tasks = 8\n');
  assert.match((await doctor(box)).gvisor.fix, /raise max_tasks/);
});

test('a low cap on tasks is named whatever the runtime says', async (t) => {
  const box = scratch(t);
  box.env.J41_JAILBOX_RUNTIME = 'gvisor';
  narrowPath(box, ['bwrap'], ['runsc']);
  assert.doesNotMatch((await doctor(box)).gvisor.fix, /max_tasks/);
  box.configure('[defaults]\nmax_tasks = 100\n');
  assert.match((await doctor(box)).gvisor.fix, /raise max_tasks/);
});

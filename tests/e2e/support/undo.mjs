import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';

import { snapshot } from './files.mjs';
import { WRITE, serveMcp } from './mcp.mjs';

export const write = (path, content) => ['write_file', { path, content }];
export const move = (source, destination) => ['move_file', { source, destination }];
export const remove = (path) => ['delete_file', { path }];
export const mkdir = (path) => ['create_directory', { path }];

/** A whole session that makes these calls, each of which must be served. */
export async function session(box, calls, flags = []) {
  const { agent, finish } = await serveMcp(box, [...WRITE, ...flags]);
  for (const call of calls) await agent.ok(...call);
  await finish();
}

/** Runs `jailbox undo --yes`, which must exit with `status`. */
export async function undo(box, args = [], { status = 0, ...options } = {}) {
  const result = await box.run(['undo', '--yes', ...args], options);
  assert.equal(result.status, status, result.stdout + result.stderr);
  return result;
}

/** The bytes that `jailbox diff` prints. */
export function patchOf(box) {
  const { status, stdout, stderr } = spawnSync(box.program, ['diff'], {
    cwd: box.project,
    env: box.env,
    maxBuffer: Infinity,
  });
  assert.equal(status, 0, `${stderr}`);
  return stdout;
}

/** Of a snapshot, what git keeps: no folders, and of a file's mode only whether it runs. */
export function asGitSeesIt(tree) {
  const rows = Object.entries(tree).filter(([, it]) => it.includes(' '));
  const simple = (it) => it.replace(/^10\d(\d)\d\d/, (_, own) => (own & 1 ? 'program' : 'file'));
  return Object.fromEntries(rows.map(([name, it]) => [name, simple(it)]));
}

/** Copies the project. The function that it returns checks the session's patch on that copy. */
export function watchPatch(box) {
  const copy = fs.mkdtempSync(box.path('../copy-'));
  execFileSync('cp', ['-a', `${box.project}/.`, copy]);
  // As in a checkout: a patch cannot take away an empty folder.
  execFileSync('find', [copy, '-mindepth', '1', '-type', 'd', '-empty', '-delete']);
  const before = snapshot(copy);
  return () => {
    const input = patchOf(box);
    for (const [flags, expected] of [
      [[], snapshot(box.project)],
      [['-R'], before],
    ]) {
      const words = ['apply', '--allow-empty', '--whitespace=nowarn', ...flags];
      const { status, stderr } = spawnSync('git', words, { cwd: copy, env: box.env, input });
      const story = `git ${words.join(' ')}\n${stderr}\n${input.subarray(0, 20000)}`;
      assert.equal(status, 0, story);
      assert.deepEqual(asGitSeesIt(snapshot(copy)), asGitSeesIt(expected), story);
    }
    return `${input}`;
  };
}

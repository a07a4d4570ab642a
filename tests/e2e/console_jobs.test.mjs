import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Proc } from './support/proc.mjs';
import { Relay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { Terminal, quote } from './support/terminal.mjs';
import { until } from './support/wait.mjs';

// The shell is dash, which unlike bash does not tidy the terminal after a job.
async function startInShell(t, suffix = '') {
  const box = scratch(t, { a: '1' });
  const relay = await Relay.listen(box);
  const terminal = new Terminal(box, 'exec dash -i', { env: { PS1: 'shell: ' } });
  await terminal.shows(/shell:/);
  terminal.type(quote([box.program, ...relay.args('.'), '--write']) + suffix);
  await relay.joinedBy(terminal.child);
  const processes = new Proc(terminal.child.pid).descendants;
  const { pid } = processes.find((it) => it.argv[0] === box.program);
  return { box, terminal, agent: relay.agent, pid, processes };
}

for (const [name, end] of Object.entries({
  accept: ({ terminal }) => terminal.type('accept'),
  'Ctrl-C': ({ terminal }) => terminal.press('\x03'),
  SIGTERM: ({ pid }) => process.kill(pid, 'SIGTERM'),
  SIGHUP: ({ pid }) => process.kill(pid, 'SIGHUP'),
  'a crash of the auditor': ({ processes }) =>
    process.kill(processes.findLast((it) => /auditor$/.test(it.argv[0])).pid, 'SIGKILL'),
})) {
  test(`the terminal is restored after ${name}`, async (t) => {
    const session = await startInShell(t);
    const { terminal } = session;
    await terminal.shows(/active \|/);
    assert.ok(!terminal.restored);
    end(session);
    await terminal.shows(/\nshell:$/);
    assert.ok(terminal.restored);
    assert.doesNotMatch(terminal.history, /\| reads/);
  });
}

test('Ctrl-Z gives the terminal back, and fg shows the change again', async (t) => {
  const { box, terminal, agent } = await startInShell(t);
  const outcome = agent.call('write_file', { path: 'a', content: '2' });
  for (let round = 0; round < 2; round++) {
    await terminal.shows(/\+2\n.*\nApply[^]*\n>$/);
    terminal.press('\x1a');
    await terminal.shows(/\nshell:$/);
    assert.ok(terminal.restored);
    terminal.type('fg');
  }
  await terminal.shows(/\+2\n.*\nApply[^]*\n>$/);
  terminal.type('y');
  assert.equal((await outcome).failed, false);
  assert.equal(box.read('a'), '2');
});

test('in the background it serves and leaves the terminal alone, until fg', async (t) => {
  const { terminal, agent } = await startInShell(t, ' &');
  const outcome = agent.call('write_file', { path: 'b', content: '2' });
  terminal.type('echo $((6 * 7))');
  await terminal.shows(/42$/m);
  await agent.read('a');
  await until(() => /read_file/.test(terminal.history));
  assert.ok(terminal.restored);
  assert.doesNotMatch(terminal.history, /Apply/);
  terminal.type('fg');
  await terminal.shows(/Apply[^]*1 waiting/);
  terminal.type('y');
  assert.equal((await outcome).failed, false);
});

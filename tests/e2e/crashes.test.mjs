import assert from 'node:assert/strict';
import { test } from 'node:test';

import { onlySession, verifiedSession } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { HELPERS, Proc, allGone, helpersOf } from './support/proc.mjs';
import { serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { Tripwire } from './support/tripwire.mjs';
import { until } from './support/wait.mjs';

/** The processes of a session, once it serves. */
async function familyOf({ jailbox, agent }) {
  assert.equal(await agent.read('a'), '1');
  const family = new Proc(jailbox.pid).descendants;
  assert.ok(family.length >= HELPERS.length);
  return family;
}

async function assertUnproven(box) {
  const { status, stdout } = await box.run(['verify']);
  assert.equal(status, 3, stdout);
  assert.match(stdout, /has not ended/);
  assert.equal(onlySession(box).entriesOf('read').length, 1);
}

for (const [transport, serve] of Object.entries({ mcp: serveMcp, relay: serveRelay })) {
  for (const name of HELPERS) {
    test(`the death of ${name} ends a session over ${transport}`, async (t) => {
      const box = scratch(t, { a: '1' });
      const session = await serve(box, WRITE);
      const family = await familyOf(session);
      process.kill(helpersOf(session.jailbox)[name].pid, 'SIGKILL');

      const { status, stderr } = await session.jailbox.exit();
      assert.equal(status, 1, stderr);
      assert.match(stderr, new RegExp(`${name} was killed`));
      await allGone(family);
      await (name === 'jailbox-auditor' ? assertUnproven(box) : verifiedSession(box, 'aborted'));
    });
  }

  test(`no helper outlives a killed supervisor over ${transport}`, async (t) => {
    const box = scratch(t, { a: '1' });
    const session = await serve(box, WRITE);
    const family = await familyOf(session);
    // A stopped helper cannot notice that its channel has closed, so the kernel must end it.
    process.kill(helpersOf(session.jailbox)['jailbox-fsworker'].pid, 'SIGSTOP');
    await session.jailbox.kill('SIGKILL');
    await allGone(family);
    await assertUnproven(box);
  });
}

test('a change whose committer dies in the commit is not logged as refused', async (t) => {
  const box = scratch(t, { a: '1' });
  const wire = new Tripwire(box, ['renameat2']);
  const { jailbox, agent } = await serveMcp(wire, WRITE);
  await agent.read('a');
  const session = onlySession(box);
  wire.arm(
    (step) => void (step === 'jailbox-committer renameat2' && wire.kill('jailbox-committer')),
  );
  await agent.refused('write_file', { path: 'a', content: '2' }, /may or may not/);
  await jailbox.exit();
  await verifiedSession(box, 'aborted');
  assert.deepEqual([session.entriesOf('write_intent').length, session.entriesOf('write')], [1, []]);
});

test('a shutdown, which signals every process, still closes the log', async (t) => {
  const box = scratch(t, { a: '1' });
  const { jailbox, agent } = await serveRelay(box);
  await agent.read('a');
  // Stopped, the supervisor learns of its own signal and of the others' ends at once.
  process.kill(jailbox.pid, 'SIGSTOP');
  await until(() => new Proc(jailbox.pid).field('State').startsWith('T'));
  for (const { pid } of [...new Proc(jailbox.pid).descendants, jailbox]) {
    try {
      process.kill(pid);
    } catch (error) {
      // It has ended with its parent.
      assert.equal(error.code, 'ESRCH');
    }
  }
  process.kill(jailbox.pid, 'SIGCONT');
  const { status, stderr } = await jailbox.exit();
  assert.equal(status, 4, stderr);
  await verifiedSession(box, 'aborted');
});

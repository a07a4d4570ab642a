import assert from 'node:assert/strict';
import { test } from 'node:test';

import { onlySession, verifiedSession } from './support/log.mjs';
import { serveMcp } from './support/mcp.mjs';
import { HELPERS, Proc, helpersOf } from './support/proc.mjs';
import { serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { until } from './support/wait.mjs';

/** Resolves to a function that waits until all of the session's processes are gone. */
async function watchFamily({ jailbox, agent }) {
  assert.equal(await agent.read('a'), '1');
  const family = new Proc(jailbox.pid).descendants;
  assert.ok(family.length >= HELPERS.length);
  const living = () => family.filter((it) => it.alive).map((it) => it.argv[0]);
  return () =>
    until(
      () => living().length === 0,
      () => `the end of ${living()}`,
    );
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
      const session = await serve(box);
      const allGone = await watchFamily(session);
      process.kill(helpersOf(session.jailbox)[name].pid, 'SIGKILL');

      const { status, stderr } = await session.jailbox.exit();
      assert.equal(status, 1, stderr);
      assert.match(stderr, new RegExp(`${name} was killed`));
      await allGone();
      await (name === 'jailbox-auditor' ? assertUnproven(box) : verifiedSession(box, 'aborted'));
    });
  }

  test(`no helper outlives a killed supervisor over ${transport}`, async (t) => {
    const box = scratch(t, { a: '1' });
    const session = await serve(box);
    const allGone = await watchFamily(session);
    // A stopped helper cannot notice that its channel has closed, so the kernel must end it.
    process.kill(helpersOf(session.jailbox)['jailbox-fsworker'].pid, 'SIGSTOP');
    await session.jailbox.kill('SIGKILL');
    await allGone();
    await assertUnproven(box);
  });
}

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { edit } from './support/agent.mjs';
import { withMode } from './support/files.mjs';
import { assertFields, verifiedSession } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { serveRelay } from './support/relay.mjs';
import { scratch } from './support/scratch.mjs';
import { asOrdinaryUser, copyPrograms, giveToNobody, isRoot } from './support/users.mjs';

const FILES = { private: withMode(0o600, 'old'), locked: withMode(0o444, 'old'), '.env': 'x' };

async function assertServes(box, serve) {
  const { agent, finish } = await serve(box, WRITE);
  await agent.ok('edit_file', edit('private', 'old', 'new'));
  await agent.write('made/file', 'new');
  await agent.refused('write_file', { path: 'locked', content: 'new' }, /read-only/);
  await agent.refused('read_file', { path: '.env' }, /does not exist/);
  await finish();
  await verifiedSession(box);

  assert.deepEqual(['private', 'made/file', 'locked'].map(box.read, box), ['new', 'new', 'old']);
  const { uid, gid } = fs.statSync(box.project);
  for (const name of ['private', 'made', 'made/file']) {
    assertFields(fs.statSync(box.path(name)), { uid, gid });
  }
  assert.equal(box.exists('.j41/audit.log'), serve === serveRelay);
  if (serve === serveRelay) assert.equal(fs.statSync(box.path('.j41')).uid, uid);
}

for (const [transport, serve] of Object.entries({ mcp: serveMcp, relay: serveRelay })) {
  test(`an ordinary user serves a project over ${transport}`, async (t) => {
    const box = scratch(t, FILES);
    asOrdinaryUser(box);
    await assertServes(box, serve);
  });

  const skip = !isRoot && 'needs root';
  test(`root serves another user's project over ${transport}`, { skip }, async (t) => {
    const box = scratch(t, FILES);
    copyPrograms(box);
    fs.chmodSync(box.root, 0o755);
    giveToNobody(box.project);
    await assertServes(box, serve);
  });
}

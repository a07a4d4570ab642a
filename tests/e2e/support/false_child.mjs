import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { snapshot } from './files.mjs';
import { LEAVE, framed, header, message, say, writePuppet } from './puppet.mjs';
import { scratch } from './scratch.mjs';
import { copyPrograms } from './users.mjs';

export const READY = 'ready = (walls = ["bwrap", "seccomp"])';
export const OUT_OF_TURN = /kind \d+ out of turn/;
export const MALFORMED = /a message is malformed/;

/** No child may send these, at any time. */
export const NONSENSE = {
  'a message of 4 GiB': [[say(header(2 ** 32 - 8))], /impossible size 4294967288/],
  'a message of noise': [[say(framed(Buffer.alloc(64, 0xff)))], MALFORMED],
  'half a message': [[say(header(64)), say('half'), LEAVE], /cut short/],
  'a message of no kind': [[say(message('FromBridge', ''))], OUT_OF_TURN],
};

/** A project whose sessions have a puppet for `jailbox-ROLE`. */
export function stage(t, role, steps) {
  const box = scratch(t, { a: 'old' });
  box.env.J41_JAILBOX_RUNTIME = 'bwrap';
  box.choseRuntime = true;
  // A helper beside the supervisor is the first that it finds.
  writePuppet(path.join(copyPrograms(box), `supervisor/jailbox-${role}`), steps);
  return box;
}

/** A test for each fault, after `prelude`. The session that `play(box)` runs must end for it. */
export function faults(role, play, prelude, table, check) {
  for (const [name, [steps, cause]] of Object.entries(table)) {
    test(`${name} ends the session`, async (t) => {
      const box = stage(t, role, [...prelude, ...steps]);
      const before = snapshot(box.project);
      const { status, stderr } = await play(box);
      assert.equal(status, 1, stderr);
      assert.match(stderr, new RegExp(`jailbox-${role} broke the protocol: .*${cause.source}`));
      assert.deepEqual(snapshot(box.project), before);
      await check?.(box);
    });
  }
}

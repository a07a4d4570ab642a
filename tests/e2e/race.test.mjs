import assert from 'node:assert/strict';
import { test } from 'node:test';

import { link } from './support/files.mjs';
import { serveMcp } from './support/mcp.mjs';
import { scratch } from './support/scratch.mjs';

const READS = 20_000;
const AT_ONCE = 50;

const SWAP_FOREVER = `
  const { renameSync } = require('node:fs');
  console.log('swapping');
  for (;;) {
    for (const name of ['real', 'outward', 'inward']) {
      renameSync(name, 'swapped');
      renameSync('swapped', name);
    }
  }`;

test(`${READS} reads of a folder that is being swapped for a link leak nothing`, async (t) => {
  const box = scratch(t, {
    'real/file': 'public',
    '../outside/file': 'SECRET',
    outward: link('../outside'),
    // The sandbox has no outside to leak. This target it does have, so only the resolver guards it.
    'sub/.ssh/file': 'SECRET',
    inward: link('sub/.ssh'),
  });
  const { agent, finish } = await serveMcp(box);
  await box.spawn(process.execPath, ['-e', SWAP_FOREVER]).waitFor(/swapping/);

  const answers = new Set();
  const reader = async () => {
    for (let count = 0; count < READS / AT_ONCE; count++) {
      answers.add((await agent.call('read_file', { path: 'swapped/file' })).text);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, reader));
  await finish();

  const seen = [...answers].join('\n');
  assert.doesNotMatch(seen, /SECRET|\.ssh/);
  assert.match(seen, /^public$/m, 'no read met the folder');
  assert.match(seen, /leads outside the project/, 'no read met the link');
});

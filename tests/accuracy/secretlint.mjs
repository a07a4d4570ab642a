// The peer, with the same input and output as list_secrets.cpp. Its command skips node_modules and
// holds every file in memory, so this calls its engine.

import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { lintSource } from '@secretlint/core';
import { creator } from '@secretlint/secretlint-rule-preset-recommend';

// Its profiler keeps a mark for every rule and file, and searches them all each time.
performance.mark = () => {};

const config = { rules: [{ id: '@secretlint/secretlint-rule-preset-recommend', rule: creator }] };
for (const filePath of readFileSync(0, 'utf8').split('\n').filter(Boolean)) {
  const content = readFileSync(filePath, 'utf8');
  const source = { filePath, content, ext: extname(filePath), contentType: 'text' };
  const { messages } = await lintSource({ source, options: { config } });
  for (const { ruleId, loc } of messages) console.log(`${filePath}\t${loc.start.line}\t${ruleId}`);
}

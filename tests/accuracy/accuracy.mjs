// Counts false alarms on real trees and hits on planted secrets, beside secretlint.
// Exits with 1 if there is more than 1 false alarm in 10,000 files, on tuned or held-out trees.

import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { REAL_KEYS, trees } from './trees.mjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const cache = here('../../.cache/accuracy');
const program = (name) => here(`../../build/tests/unit/scan/${name}`);
const SCANNERS = {
  Jailbox: [program('list_secrets')],
  secretlint: [process.execPath, here('secretlint.mjs')],
};

function filesIn(root) {
  return readdirSync(root, { withFileTypes: true }).flatMap((entry) => {
    const path = join(root, entry.name);
    if (entry.isDirectory()) return filesIn(path);
    return entry.isFile() ? [path] : [];
  });
}

function flaggedBy([command, ...args], files) {
  const options = { input: files.join('\n'), encoding: 'utf8', maxBuffer: 1 << 30 };
  const findings = execFileSync(command, args, options).split('\n').filter(Boolean);
  return new Set(findings.map((finding) => finding.split('\t')[0]));
}

function countFalseAlarms() {
  const totals = { tuned: { files: 0, alarms: 0 }, 'held out': { files: 0, alarms: 0 } };
  const rows = {};
  for (const { name, tuned, roots, keep = () => true } of trees(cache)) {
    const files = roots.flatMap(filesIn).filter(keep);
    const part = tuned ? 'tuned' : 'held out';
    const row = (rows[name] = { part, files: files.length });
    for (const [scanner, command] of Object.entries(SCANNERS)) {
      const flagged = [...flaggedBy(command, files)];
      const alarms = flagged.filter((file) => !REAL_KEYS.some((label) => label.test(file)));
      for (const file of alarms) console.log(`false alarm of ${scanner}: ${file}`);
      row[`${scanner} real`] = flagged.length - alarms.length;
      row[`${scanner} false`] = alarms.length;
    }
    totals[part].files += files.length;
    totals[part].alarms += row['Jailbox false'];
  }
  console.table(rows);
  for (const [part, { files, alarms }] of Object.entries(totals)) {
    const rate = (alarms / files) * 10_000;
    console.log(`${part}: ${alarms} false alarms in ${files} files, ${rate.toFixed(2)} in 10,000`);
    if (rate > 1) process.exitCode = 1;
  }
}

function countPlanted() {
  const folder = join(cache, 'planted');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  execFileSync(program('plant_secrets'), [folder]);
  const files = filesIn(folder);
  const rulesOf = (paths) => new Set([...paths].map((path) => basename(path).split('.')[0]));
  for (const [scanner, command] of Object.entries(SCANNERS)) {
    const flagged = flaggedBy(command, files);
    const known = rulesOf(flagged);
    const planted = files.filter((file) => known.has(basename(file).split('.')[0])).length;
    console.log(
      `planted: ${scanner} finds ${flagged.size} of ${files.length}. It knows ${known.size} of ` +
        `${rulesOf(files).size} kinds, of which ${planted} were planted.`,
    );
  }
}

countPlanted();
countFalseAlarms();

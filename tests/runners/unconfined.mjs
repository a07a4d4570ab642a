// Counts the lines that may run with the user's full rights, and fails if they are too many. Run it
// from the repository's top, after a build. With --list, it names each file.
//
// It follows symbols from object to object as a linker does, and counts each source that it reaches
// as a whole, with every header of ours that the source includes. It stops only at a function that
// takes a policy::Planning or a policy::Confined, which nothing but confinement can make.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const LIMIT = 5000;

// Where each program begins that a command starts with those rights.
const ENTRIES = [
  'supervisor/main.cpp',
  'netbridge/netns/main.cpp',
  'supervisor/run/pauser/main.cpp',
];
const TAKES_PROOF = /^[^(]+\(policy::(Planning|Confined) const&/;

const read = (file) => fs.readFileSync(file, 'utf8');

/** Each source of the product that has been compiled, with what it defines and what it uses. */
function objects() {
  const found = new Map();
  for (const { directory, file, output } of JSON.parse(read('build/compile_commands.json'))) {
    const source = path.relative('.', path.resolve(directory, file));
    const object = path.resolve(directory, output);
    const isLinked = output.endsWith('.o') && !/^tests\/|\.so\.p\//.test(output);
    if (!isLinked || !fs.existsSync(object)) continue;
    found.set(object, { source, defines: [], uses: [] });
  }
  const flags = ['--demangle', '--extern-only', '--print-file-name'];
  const table = execFileSync('nm', [...flags, ...found.keys()], { maxBuffer: 2 ** 30 });
  for (const [, object, kind, name] of table
    .toString()
    .matchAll(/^(.+?\.o):.{17}([TDBRU]) (.+)/gm)) {
    found.get(object)[kind === 'U' ? 'uses' : 'defines'].push(name);
  }
  return [...found.values()];
}

function reachedSources() {
  const all = objects();
  const definers = new Map();
  for (const object of all) {
    for (const name of object.defines) definers.set(name, [...(definers.get(name) ?? []), object]);
  }
  const reached = new Set(all.filter(({ source }) => ENTRIES.includes(source)));
  if (reached.size !== ENTRIES.length) throw new Error('build the programs first');
  for (const { uses } of reached) {
    for (const name of uses.filter((it) => !TAKES_PROOF.test(it))) {
      definers.get(name)?.forEach((it) => reached.add(it));
    }
  }
  return [...reached].map(({ source }) => source);
}

const files = new Set(reachedSources());
for (const file of files) {
  for (const [, header] of read(file).matchAll(/^#include "(.+)"/gm)) {
    files.add(fs.existsSync(header) ? header : path.join('build', header));
  }
}

const rows = [...files].sort().map((file) => [read(file).split('\n').length - 1, file]);
const total = rows.reduce((sum, [lines]) => sum + lines, 0);
if (total >= LIMIT || process.argv.includes('--list')) {
  for (const [lines, file] of rows) console.log(`${String(lines).padStart(6)} ${file}`);
}
console.log(`${total} lines in ${rows.length} files may run unconfined; the limit is ${LIMIT}`);
process.exitCode = total < LIMIT ? 0 : 1;

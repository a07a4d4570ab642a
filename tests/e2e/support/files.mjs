import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

// What may stand in a file table besides a string or a Buffer.
export const folder = (file) => fs.mkdirSync(file, { recursive: true });
export const fifo = (file) => execFileSync('mkfifo', [file]);
export const link = (target) => (file) => fs.symlinkSync(target, file);
export const withMode = (mode, content) => (file) => {
  fs.writeFileSync(file, content);
  fs.chmodSync(file, mode);
};

/** Creates what a table of `path: content` describes, with the folders on the way. */
export function plant(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name);
    folder(path.dirname(file));
    if (typeof content === 'function') content(file);
    else fs.writeFileSync(file, content);
  }
}

/** A file table with a row for each number below `count`. */
export function numbered(count, row) {
  return Object.fromEntries(Array.from({ length: count }, (_, number) => row(number)));
}

/** Everything below `root`, in a form that deepEqual can compare. */
export function snapshot(root, below = '', found = {}) {
  for (const name of fs.readdirSync(path.join(root, below))) {
    const entry = path.join(below, name);
    const file = path.join(root, entry);
    const info = fs.lstatSync(file);
    found[entry] = info.mode.toString(8);
    if (info.isFile()) found[entry] += ` ${fs.readFileSync(file, 'latin1')}`;
    if (info.isSymbolicLink()) found[entry] += ` ${fs.readlinkSync(file)}`;
    if (info.isDirectory()) snapshot(root, entry, found);
  }
  return found;
}

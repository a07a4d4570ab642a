// Scripts for tests/doubles/puppet.cpp.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { BUILD } from './scratch.mjs';

const SCHEMAS = {
  FromAuditor: 'auditor',
  FromBridge: 'bridge',
  FromBroker: 'broker',
  FromCommitter: 'committer',
  FromFetcher: 'fetcher',
  FromGit: 'git',
  FromImager: 'imager',
  FromInit: 'guest',
  FromProxy: 'proxy',
  FromReviewer: 'review',
  FromStager: 'stager',
  FromWeb: 'web',
  FromWorker: 'worker',
  ToCommitter: 'committer',
  ToSession: 'control',
};

export function header(size) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(size);
  return bytes;
}

export const framed = (body) => Buffer.concat([header(body.length), body]);

/** The frame of a message, whose fields are given in Cap'n Proto's text form. */
export function message(type, fields) {
  const schema = path.join(BUILD, `../ipc/${SCHEMAS[type]}.capnp`);
  const options = { input: `(${fields})`, maxBuffer: Infinity };
  return framed(execFileSync('capnp', ['convert', 'text:binary', schema, type], options));
}

/** A copy of `frame` in which the field that holds `text` is a list of bits, not of bytes. */
export function mistyped(frame, text) {
  const copy = Buffer.from(frame);
  const target = copy.indexOf(text);
  for (let at = 12; at < target; at += 8) {
    const low = copy.readInt32LE(at);
    if ((low & 3) !== 1 || at + 8 + (low >> 2) * 8 !== target) continue;
    copy[at + 4] = (copy[at + 4] & ~7) | 1;
    return copy;
  }
  throw new Error(`no field holds ${text}`);
}

const step = (verb, object = '') => `${verb} ${Buffer.from(object).toString('hex')}\n`;

export const HEAR = step('hear');
export const PEEK = step('peek');
export const TELL = step('tell');
export const LEAVE = step('leave');
export const STALL = step('stall');
export const say = (bytes) => step('say', bytes);
export const echo = (bytes) => step('echo', bytes);
export const flood = (bytes) => step('flood', bytes);
export const knock = (glob) => step('knock', glob);

/** The real helper does its work, until it would send a message of the same kind as `frame`. */
export function honestUntil(program, frame) {
  // Past the frame's size, the table of segments and the pointer to the root.
  const kind = frame?.subarray(20, 22) ?? 'no such kind';
  return step('front', fs.readFileSync(path.join(BUILD, program))) + step('until', kind);
}

export function writePuppet(file, steps) {
  fs.copyFileSync(path.join(BUILD, 'tests/doubles/puppet'), file);
  fs.appendFileSync(file, `\0${steps.join('')}`);
  return file;
}

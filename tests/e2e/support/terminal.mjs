import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';

import xterm from '@xterm/headless';

import { until } from './wait.mjs';

export const quote = (words) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');

/** A shell command on a pseudo-terminal, and the screen that a terminal emulator makes of it. */
export class Terminal {
  #nameFile;
  #screen;
  /** Before each, in milliseconds. */
  delayOfAnswers = 0;

  constructor(box, command, { columns = 80, rows = 24, env } = {}) {
    this.#nameFile = path.join(box.root, randomUUID());
    const size = { cols: columns || 80, rows: rows || 24 };
    this.#screen = new xterm.Terminal({ ...size, scrollback: 10_000, allowProposedApi: true });
    const setUp = `stty cols ${columns} rows ${rows}; tty > ${quote([this.#nameFile])}`;
    this.child = box.spawnInTerminal(`${setUp}; ${command}`, {
      env: { TERM: 'xterm', ...env },
    });
    this.child.process.stdout.on('data', (text) => this.#screen.write(text));
  }

  static jailbox(box, args, options) {
    return new Terminal(box, `exec ${quote([box.program, ...args])}`, options);
  }

  /** All that was written, with its escape sequences. */
  get raw() {
    return this.child.stdout;
  }

  get visible() {
    return this.#textFrom(this.#screen.buffer.active.baseY);
  }

  /** With what has scrolled away. */
  get history() {
    return this.#textFrom(0);
  }

  #textFrom(first) {
    const buffer = this.#screen.buffer.active;
    const row = (_, i) => buffer.getLine(first + i).translateToString(true);
    return Array.from({ length: buffer.length - first }, row)
      .map((text) => text.trimEnd())
      .join('\n')
      .trimEnd();
  }

  /** The match of `pattern` on the screen, once it is there. */
  shows(pattern) {
    return until(
      () => pattern.exec(this.visible),
      () => `${pattern} on this screen:\n${this.visible}`,
    );
  }

  /** From now on it replies to escape sequences that ask something. */
  answerQuestions() {
    let line = Promise.resolve();
    this.#screen.onData((answer) => {
      line = line.then(() => setTimeout(this.delayOfAnswers)).then(() => this.press(answer));
    });
  }

  press(keys) {
    this.child.process.stdin.write(keys);
  }

  type(line) {
    this.press(`${line}\r`);
  }

  stty(...args) {
    const device = fs.readFileSync(this.#nameFile, 'utf8').trim();
    return execFileSync('stty', ['-F', device, ...args], { encoding: 'utf8' });
  }

  /** Whether it echoes and edits lines, and shows its cursor. */
  get restored() {
    const cursor = this.raw.lastIndexOf('\x1b[?25h') >= this.raw.lastIndexOf('\x1b[?25l');
    return cursor && !/-(icanon|echo)\s/.test(this.stty('-a'));
  }

  resize(columns, rows) {
    this.#screen.resize(columns, rows);
    this.stty('cols', `${columns}`, 'rows', `${rows}`);
  }
}

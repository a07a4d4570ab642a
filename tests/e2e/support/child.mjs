import { spawn } from 'node:child_process';
import { once } from 'node:events';

import { patiently, until } from './wait.mjs';

/** A running program. It leads a process group of its own, like a job in a shell. */
export class Child {
  stdout = '';
  stderr = '';
  #closed;
  #result;

  constructor(command, args, options) {
    this.name = [command, ...args].join(' ');
    this.process = spawn(command, args, { detached: true, ...options });
    // A program may exit without reading its input. Its status tells the story.
    this.process.stdin?.on('error', () => {});
    for (const stream of ['stdout', 'stderr']) {
      this.process[stream]?.setEncoding('utf8').on('data', (text) => (this[stream] += text));
    }
    this.#closed = once(this.process, 'close').then(([status, signal]) => {
      return (this.#result = { status, signal, stdout: this.stdout, stderr: this.stderr });
    });
  }

  get pid() {
    return this.process.pid;
  }

  /** Takes over standard output, which is then no longer collected. */
  takeStdout() {
    return this.process.stdout.removeAllListeners('data');
  }

  type(line) {
    this.process.stdin.write(`${line}\n`);
  }

  endInput() {
    this.process.stdin.end();
  }

  /** As a terminal does it: to the whole group. */
  pressCtrlC() {
    process.kill(-this.pid, 'SIGINT');
  }

  /** The first truthy value of `probe()`. Fails as soon as the program has exited without one. */
  until(probe, what = probe.toString()) {
    const check = async () => {
      const exited = this.#result;
      const value = await probe();
      if (!value && exited) throw new Error(`exited before ${what}${this.transcript()}`);
      return value;
    };
    return until(check, () => `${what}${this.transcript()}`);
  }

  /** The match of `pattern` in what the program has printed or will print, on either stream. */
  waitFor(pattern) {
    return this.until(() => pattern.exec(this.stdout) ?? pattern.exec(this.stderr), `${pattern}`);
  }

  /** Resolves to `{status, signal, stdout, stderr}`. */
  exit() {
    return patiently(this.#closed, () => `the exit${this.transcript()}`);
  }

  kill(signal = 'SIGKILL') {
    this.process.kill(signal);
    return this.exit();
  }

  transcript() {
    const end = this.#result ? `ended with ${this.#result.signal ?? this.#result.status}` : 'runs';
    return `\n$ ${this.name} (${end})\n${this.stdout.slice(-2000)}${this.stderr.slice(-2000)}`;
  }
}

import path from 'node:path';
import readline from 'node:readline';

import { Proc } from './proc.mjs';
import { BUILD } from './scratch.mjs';
import { until } from './wait.mjs';

const PROGRAM = path.join(BUILD, 'tests/doubles/tripwire');

export const PROCESSES = [
  'jailbox',
  'jailbox-netbridge',
  'jailbox-fsworker',
  'jailbox-committer',
  'jailbox-auditor',
];

// Under gVisor the worker is no process of the host's, so the kernel that runs it stands for it.
const nameOf = (word) => (word === 'runsc-sandbox' ? 'jailbox-fsworker' : path.basename(word));

function ownerOf(thread) {
  const name = nameOf(new Proc(thread).argv[0] ?? '');
  return name === 'runsc-gofer' ? 'jailbox-fsworker' : name;
}

/**
 * Runs jailbox under tests/doubles/tripwire.cpp, whose exit says that no process is left.
 * A step is "PROCESS CALL", such as "jailbox-auditor fdatasync".
 */
export class Tripwire {
  /** All that were taken since `arm()`. */
  steps = [];
  /** For the test to set, once its fault has come. */
  struck = false;
  #onStep;

  /** Only the calls of `owners` are steps. */
  constructor(box, calls, owners = PROCESSES) {
    this.box = box;
    this.project = box.project;
    this.calls = calls;
    this.owners = owners;
  }

  start(args) {
    const words = [this.calls.join(), this.box.program, ...args];
    this.child = this.box.spawn(PROGRAM, words, { stdio: Array(4).fill('pipe') });
    const wire = this.child.process.stdio[3];
    readline
      .createInterface(wire)
      .on('line', (line) => wire.write(Buffer.of(this.#judge(...line.split(' ')))))
      // The last caller was killed, and its verdict was never read.
      .on('error', () => {});
    return this.child;
  }

  /** `onStep(step, count)` runs while that call is held, and may return an errno for it. */
  arm(onStep) {
    this.#onStep = onStep;
  }

  untilStruckOr(probe) {
    return until(() => this.struck || this.child.process.exitCode !== null || probe());
  }

  #judge(thread, call) {
    const owner = this.#onStep && ownerOf(thread);
    if (!this.owners.includes(owner)) return 0;
    const step = `${owner} ${call}`;
    this.steps.push(step);
    return this.#onStep(step, this.steps.filter((it) => it === step).length) ?? 0;
  }

  /** False if that process has ended already. */
  kill(name, signal = 'SIGKILL') {
    const isNamed = ({ argv }) => nameOf(argv[0] ?? '') === name;
    const victim = new Proc(this.child.pid).descendants.find(isNamed);
    try {
      return victim !== undefined && process.kill(victim.pid, signal);
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
      return false;
    }
  }
}

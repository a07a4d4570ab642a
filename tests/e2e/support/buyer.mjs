import assert from 'node:assert/strict';

import { until } from './wait.mjs';

/** The buyer at a second terminal, with the commands that steer a live session. */
export class Buyer {
  constructor(box) {
    this.box = box;
  }

  /** The output of a command that must succeed. */
  async ok(...args) {
    const { status, stdout, stderr } = await this.box.run(args);
    assert.equal(status, 0, `jailbox ${args.join(' ')}: ${stdout}${stderr}`);
    return stdout;
  }

  async refused(args, cause) {
    const { status, stdout, stderr } = await this.box.run(args);
    assert.equal(status, 1, stdout + stderr);
    assert.match(stderr, cause);
  }

  async sessions() {
    return JSON.parse(await this.ok('status', '--json'));
  }

  /** The changes that wait, once there are exactly `count`. */
  pending(count = 1) {
    const probe = async () => {
      const [session] = await this.sessions();
      return session?.pending.length === count && session.pending;
    };
    return until(probe, () => `${count} waiting changes`);
  }

  /** Approves the one change that waits, once it does. */
  async approve(...flags) {
    const [change] = await this.pending();
    await this.ok('approve', change.id, ...flags);
    return change;
  }
}

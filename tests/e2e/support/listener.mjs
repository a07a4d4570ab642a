import { until } from './wait.mjs';

/** One end of a Socket.IO connection, which remembers what it has heard. */
export class Listener {
  /** `{name, payload}`, in order. */
  events = [];

  payloads(name) {
    return this.events.filter((event) => event.name === name).map((event) => event.payload);
  }

  /** The payload of the `count`th event of that name, once it has come. */
  async heard(name, count = 1) {
    await until(
      () => this.payloads(name).length >= count,
      () => `${name}, after: ${this.events.map((event) => event.name)}`,
    );
    return this.payloads(name)[count - 1];
  }
}

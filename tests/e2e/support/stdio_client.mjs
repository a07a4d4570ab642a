import { patiently } from './wait.mjs';

export const LEGACY = '2025-11-25';
export const MODERN = '2026-07-28';
export const CLIENT_INFO = { name: 'jailbox-tests', version: '1' };

/** Bare JSON-RPC on the stdio of a Child. It can also send what no real client would. */
export class StdioClient {
  /** Messages that answer no request of `request()`. */
  unclaimed = [];
  #waiting = new Map();
  #lastId = 0;
  #partial = '';

  constructor(child) {
    this.child = child;
    child.takeStdout().on('data', (text) => this.#receive(text));
    child.process.on('close', () => {
      for (const { reject } of this.#waiting.values()) {
        reject(new Error(`exited without answering${child.transcript()}`));
      }
    });
  }

  #receive(text) {
    const lines = text.split('\n');
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop();
    for (const line of lines) {
      const message = JSON.parse(line);
      const waiter = message.method === undefined && this.#waiting.get(message.id);
      if (waiter) {
        this.#waiting.delete(message.id);
        waiter.resolve(message);
      } else {
        this.unclaimed.push(message);
      }
    }
  }

  send(message) {
    this.child.type(JSON.stringify({ jsonrpc: '2.0', ...message }));
  }

  /** Sends a string or Buffer as one line, and resolves to the next message that is unclaimed. */
  sendRaw(line) {
    this.child.process.stdin.write(line);
    this.child.type('');
    return this.child.until(() => this.unclaimed.shift(), 'an answer');
  }

  /** Resolves to the whole response. */
  request(method, params) {
    const id = ++this.#lastId;
    const response = new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
    this.send({ id, method, params });
    return patiently(response, () => `an answer to ${method}${this.child.transcript()}`);
  }

  async initialize({ protocolVersion = LEGACY, capabilities = {} } = {}) {
    const params = { protocolVersion, capabilities, clientInfo: CLIENT_INFO };
    const { result } = await this.request('initialize', params);
    this.send({ method: 'notifications/initialized' });
    return result;
  }

  async callTool(params) {
    const { result, error } = await this.request('tools/call', params);
    if (error) throw new Error(`${params.name} gave a protocol error: ${JSON.stringify(error)}`);
    return result;
  }
}

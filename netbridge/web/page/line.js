// The way to `jailbox web`: a key for the link's token, and a WebSocket to each clerk.

import { untilClickIsOver } from './ui/clicks.js';

const RETRY_MS = 1000;
const utf8 = new TextDecoder();

/** The connection broke, as opposed to a clerk having said no. */
export class Lost extends Error {
  constructor() {
    super('The connection to jailbox web was lost.');
  }
}

/**
 * Resolves to why it was refused, or to nothing. The key is kept for this origin, and so for this
 * port alone.
 * @param {string | null} token
 */
export async function signIn(token) {
  let refusal = '';
  // The token first, so that a link that has been opened is spent even where it was not needed.
  for (const secret of [token, localStorage.getItem('key')]) {
    if (!secret) continue;
    const response = await fetch('/sign-in', {
      method: 'POST',
      headers: { Authorization: secret },
    });
    if (response.ok) return localStorage.setItem('key', await response.text());
    refusal ||= await response.text();
  }
  return refusal || 'This browser has not signed in.';
}

/** A conversation with one clerk. It connects when there is something to ask. */
export class Line {
  #url;
  /** @type {Promise<WebSocket> | undefined} */
  #socket;
  /** @type {Promise<unknown>} */
  #turn = Promise.resolve();
  closed = false;

  /** @param {string} clerk */
  constructor(clerk, subject = '') {
    this.#url = `ws://${location.host}/line/${clerk}/${encodeURIComponent(subject)}`;
  }

  /**
   * Questions are asked in the order of the calls. answers.d.ts has the shapes of the answers.
   * @param {object} question
   * @returns {Promise<any>}
   */
  ask(question = { ask: 'next' }) {
    const answer = this.#turn.then(() => this.#exchange(question)).finally(untilClickIsOver);
    this.#turn = answer.catch(() => this.#hangUp());
    return answer;
  }

  close() {
    this.closed = true;
    this.#hangUp();
  }

  /**
   * Hands on each change until the line is closed, and tries again after a failure.
   * @param {(answer: any) => void} onAnswer
   * @param {(error: Error) => void} onFailure
   */
  async follow(onAnswer, onFailure) {
    while (!this.closed) {
      try {
        const answer = await this.ask();
        if (!this.closed) onAnswer(answer);
      } catch (error) {
        if (!this.closed) onFailure(/** @type {Error} */ (error));
        const patience = error instanceof Lost ? RETRY_MS : 5 * RETRY_MS;
        await new Promise((resolve) => setTimeout(resolve, patience));
      }
    }
  }

  #hangUp() {
    this.#socket?.then((socket) => socket.close()).catch(() => {});
    this.#socket = undefined;
  }

  /** @returns {Promise<WebSocket>} */
  #connect() {
    const socket = new WebSocket(this.#url, localStorage.getItem('key') ?? 'none');
    socket.binaryType = 'arraybuffer';
    return new Promise((resolve, reject) => {
      socket.onopen = () => resolve(socket);
      socket.onclose = () => reject(new Lost());
    });
  }

  /** @param {object} question */
  async #exchange(question) {
    if (this.closed) throw new Lost();
    if ((await this.#socket)?.readyState !== WebSocket.OPEN) this.#socket = this.#connect();
    const socket = await this.#socket;
    if (!socket || this.closed) {
      socket?.close();
      throw new Lost();
    }
    /** @type {Uint8Array} */
    const message = await new Promise((resolve, reject) => {
      socket.onmessage = ({ data }) => resolve(new Uint8Array(data));
      socket.onclose = () => reject(new Lost());
      socket.send(JSON.stringify(question));
    });
    const end = message.indexOf(0x0a);
    const answer = JSON.parse(utf8.decode(message.subarray(0, end)));
    if ('error' in answer) throw new Error(answer.error);
    return { ...answer, bytes: message.subarray(end + 1) };
  }
}

/**
 * @param {string} clerk
 * @param {string} subject
 * @param {object} [question]
 */
export async function askOnce(clerk, subject, question) {
  const line = new Line(clerk, subject);
  try {
    return await line.ask(question);
  } finally {
    line.close();
  }
}

/**
 * What one of the commands prints about a session. It throws if that is only a complaint.
 * @param {string} clerk
 * @param {string} session
 */
export async function runCommand(clerk, session) {
  /** @type {{status: number, errors: string, bytes: Uint8Array}} */
  const { status, errors, bytes } = await askOnce(clerk, session);
  if (status === 0 || bytes.length > 0) return utf8.decode(bytes).trim();
  const complaints = errors.replace(/^jailbox[\w-]*: (error: )?/gm, '');
  throw new Error(complaints.trim().replaceAll('\n', '; '));
}

/**
 * Resolves to what the session says that it has done, and throws if it refuses.
 * @param {string} session
 * @param {object} question
 */
export async function order(session, question) {
  /** @type {Reply} */
  const reply = await askOnce('session', session, question);
  if (!reply.done) throw new Error(reply.message);
  return reply.message;
}

// The tool calls of a session that wait for a yes or a no.

import { DiffView } from '../code/diff_view.js';
import { fileName, statusLetter } from '../code/file_name.js';
import { layout } from '../code/layout.js';
import { pictures } from '../code/pictures.js';
import { compare, decode, parsePatch } from '../code/text.js';
import { askOnce, order } from '../line.js';
import { ask, attempt, field, toast } from '../ui/dialog.js';
import { button, fill, h, notice, patch } from '../ui/dom.js';
import { size } from '../ui/format.js';

// As in the console, so that a click or a key that was meant for one change does not answer the next.
const SETTLE_MS = 700;
const TOO_SOON = 'An answer was ignored, because the list had only just changed.';

/** @type {Record<Petition['kind'], FileStatus>} */
const STATUSES = {
  create: 'added',
  makeFolder: 'added',
  modify: 'modified',
  delete: 'deleted',
  move: 'renamed',
};

/** The folder itself, and each above it. @param {string} folder */
function foldersFrom(folder) {
  const names = folder === '.' ? [] : folder.split('/');
  return [...names.map((_, i) => names.slice(0, names.length - i).join('/')), '.'];
}

class Card {
  element = h('section', { class: 'file petition' });
  /** @type {DiffView | undefined} */
  diff;
  /** @type {Petition | undefined} */
  #petition;
  #buttons = h('div', { class: 'buttons' });
  #settling = 0;
  #isReady = false;
  #session;
  #id;

  /**
   * @param {string} session
   * @param {Status['pending'][number]} pending
   * @param {import('../ui/lazy.js').Lazy} lazy
   */
  constructor(session, { id, path }, lazy) {
    this.#session = session;
    this.#id = id;
    this.element.ariaLabel = 'A change that waits';
    fill(this.element, h('header', {}, fileName({ path })));
    this.#load(lazy);
  }

  /** It takes no answer for a moment. */
  unsettle() {
    const setReady = (/** @type {boolean} */ isReady) => {
      this.#isReady = isReady;
      for (const it of this.#buttons.children) it.ariaDisabled = String(!isReady);
    };
    setReady(false);
    clearTimeout(this.#settling);
    if (this.#petition) this.#settling = setTimeout(() => setReady(true), SETTLE_MS);
  }

  approve() {
    return this.#answer(async () => ({ ask: 'approve' }));
  }

  reject() {
    return this.#answer(async () => {
      const body = field('The reason, for the agent (optional)', h('input', { name: 'reason' }));
      const title = `Reject the change to ${this.#petition?.path}?`;
      const form = await ask({ title, body, yes: 'Reject' });
      return form && { ask: 'reject', reason: form.get('reason') };
    });
  }

  #approveFolder() {
    return this.#answer(async () => {
      const options = foldersFrom(this.#petition?.folder ?? '.').map((it) =>
        Object.assign(h('option', {}, it === '.' ? 'the whole project' : `${it}/`), { value: it }),
      );
      const removals = h('input', { type: 'checkbox', name: 'removals' });
      const body = [
        h('p', {}, 'This change lands, and so do later ones there, unless they are flagged.'),
        field('Folder', h('select', { name: 'folder' }, options)),
        h('label', { class: 'check' }, removals, 'Also deletions and moves'),
      ];
      const form = await ask({ title: 'Approve a folder', body, yes: 'Approve' });
      return form && { ask: 'approve', folder: form.get('folder'), removals: form.has('removals') };
    });
  }

  /** @param {() => Promise<object | undefined>} decide */
  async #answer(decide) {
    if (!this.#isReady) return toast(TOO_SOON, 'warn');
    const question = await decide();
    if (!question) return;
    this.unsettle();
    await attempt(() => order(this.#session, { ...question, id: this.#id }));
  }

  /** @param {import('../ui/lazy.js').Lazy} lazy */
  async #load(lazy) {
    try {
      const question = { ask: 'inspect', id: this.#id };
      /** @type {Petition & {bytes: Uint8Array}} */
      const petition = await askOnce('session', this.#session, question);
      if (!petition.done) throw new Error(petition.message);
      this.#petition = petition;
      this.#draw(petition, lazy);
      this.unsettle();
    } catch (error) {
      const again = button('Try again', () => this.#load(lazy));
      fill(this.element, notice('warn', /** @type {Error} */ (error).message, ' ', again));
    }
  }

  /**
   * @param {Petition & {bytes: Uint8Array}} petition
   * @param {import('../ui/lazy.js').Lazy} lazy
   */
  #draw(petition, lazy) {
    const { bytes, parts, path, oldSize, newSize, kind } = petition;
    const before = bytes.subarray(0, parts[0]);
    const after = bytes.subarray(parts[0], parts[0] + parts[1]);
    const patched = parsePatch(decode(bytes.subarray(parts[0] + parts[1])));
    if (patched.edits.length > 0) {
      const text = parts[0] + parts[1] > 0 ? compare(before, after, patched.edits) : patched;
      this.diff = new DiffView(path, text, { lazy, sideBySide: layout.sideBySide });
    }
    const sizes = `${size(oldSize)} → ${size(newSize)}`;
    const hasBytes = kind !== 'move' && oldSize + newSize > 0;
    const images = pictures(path, before, after);
    fill(
      this.#buttons,
      button('Reject…', () => this.reject(), { class: 'danger' }),
      petition.folder && button('Approve a folder…', () => this.#approveFolder()),
      button('Approve', () => this.approve(), { class: 'primary' }),
    );
    this.element.ariaLabel = null;
    this.element.classList.toggle('attention', petition.warnings.length > 0);
    const remarks = h('span', { class: 'remarks' }, petition.tool, hasBytes && `, ${sizes}`);
    fill(
      this.element,
      h('header', {}, statusLetter(STATUSES[kind]), fileName(petition), remarks, this.#buttons),
      petition.warnings.map((it) => notice('warn', it)),
      petition.notes.map((it) => notice('', it)),
      images,
      this.diff?.element ??
        (hasBytes && !images && h('p', { class: 'blank' }, 'There are no lines to show.')),
    );
  }
}

export class Petitions {
  #heading = h('header');
  #list = h('div');
  element = h('section', { 'aria-label': 'Waiting for you' }, this.#heading, this.#list);
  /** @type {Map<string, Card>} */
  #cards = new Map();
  #session;
  #lazy;

  /** @type {import('../ui/keys.js').Key[]} */
  keys = [
    { key: 'y', does: 'Approve the first change that waits', act: () => this.#first?.approve() },
    { key: 'r', does: 'Reject it, with a reason', act: () => this.#first?.reject() },
  ];

  /**
   * @param {string} session
   * @param {import('../ui/lazy.js').Lazy} lazy
   */
  constructor(session, lazy) {
    this.#session = session;
    this.#lazy = lazy;
  }

  /** @param {Status['pending']} pending */
  update(pending) {
    for (const [id, card] of this.#cards) {
      if (!pending.some((it) => it.id === id)) this.#remove(id, card);
    }
    for (const change of pending.filter((it) => !this.#cards.has(it.id))) {
      const card = new Card(this.#session, change, this.#lazy);
      this.#cards.set(change.id, card);
      this.#list.append(card.element);
    }
    this.element.hidden = pending.length === 0;
    const count = h('span', { class: 'count' }, pending.length);
    patch(this.#heading, [h('h2', {}, 'Waiting for you', count), layout.control()]);
  }

  layOut() {
    for (const card of this.#cards.values()) card.diff?.layOut(layout.sideBySide);
  }

  /**
   * Another card may move to where the pointer is, or become the one that the keys answer.
   * @param {string} id
   * @param {Card} card
   */
  #remove(id, card) {
    const topOf = (/** @type {Card} */ it) => Math.round(it.element.getBoundingClientRect().top);
    const [first] = this.#cards.values();
    this.#cards.delete(id);
    const others = [...this.#cards.values()];
    const tops = others.map(topOf);
    card.diff?.drop();
    card.element.remove();
    others.forEach((it, i) => {
      if (topOf(it) !== tops[i] || (i === 0 && card === first)) it.unsettle();
    });
  }

  /** A key answers only what is on the screen. Otherwise it brings that there. */
  get #first() {
    const [card] = this.#cards.values();
    const { top = 0, bottom = 0 } = card?.element.getBoundingClientRect() ?? {};
    if (!card || (top < innerHeight - 100 && bottom > 100)) return card;
    card.element.scrollIntoView();
    card.unsettle();
    return undefined;
  }
}

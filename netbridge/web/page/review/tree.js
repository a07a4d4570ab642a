// The files of a review, by folder. What needs attention stands apart, at the top.

import { statusLetter } from '../code/file_name.js';
import { button, h, icon, setBox } from '../ui/dom.js';
import { baseName, lineCounts, number } from '../ui/format.js';
import { Lazy, inGroupsOf } from '../ui/lazy.js';
import { stateOf } from './entry.js';

const ROW_HEIGHT = 28;
const ROWS_PER_BLOCK = 30;

/** @typedef {import('./entry.js').Entry} Entry */
/** @typedef {{kind: 'heading' | 'folder' | 'file', name: string, path: string, depth: number, entries: Entry[]}} Branch */

/**
 * @typedef {object} Host
 * @property {(entry: Entry) => void} goTo
 * @property {(entry: Entry, on: boolean) => void} tick
 * @property {(entries: Entry[]) => void} tickTogether
 */

export class Tree {
  element = h('nav', { class: 'tree', 'aria-label': 'Files' });
  #lazy = new Lazy(this.element);
  /** @type {Set<string>} */
  #folded = new Set();
  /** @type {Entry[]} */
  #entries = [];
  /** @type {{branches: Branch[], box: HTMLElement}[]} */
  #blocks = [];
  /** @type {WeakMap<Element, Branch>} */
  #branchOf = new WeakMap();
  /** @type {Entry | undefined} */
  #current;
  #host;

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
  }

  /** @param {Entry[]} entries In the order of the review. */
  show(entries) {
    this.#entries = entries;
    const urgent = entries.filter((it) => it.needsAttention);
    const rest = entries.filter((it) => !it.needsAttention);
    /** @type {Branch[]} */
    const branches = [];
    const head = (/** @type {string} */ name, /** @type {Entry[]} */ entries) =>
      branches.push({ kind: 'heading', name, path: '', depth: 0, entries });
    if (urgent.length > 0) head('Needs your attention', urgent);
    for (const entry of urgent) {
      const { path } = entry.file;
      branches.push({ kind: 'file', name: baseName(path), path, depth: 0, entries: [entry] });
    }
    if (urgent.length > 0 && rest.length > 0) head('Other changes', rest);
    this.#addBelow(branches, '', rest, 0);

    const { scrollTop } = this.element;
    const focused = this.element.querySelector(':focus')?.getAttribute('data-stop');
    for (const { box } of this.#blocks) this.#lazy.drop(box);
    this.#blocks = inGroupsOf(branches, ROWS_PER_BLOCK).map((branches) => {
      const draw = () => branches.map((it) => this.#draw(it));
      return { branches, box: this.#lazy.box(branches.length * ROW_HEIGHT, draw) };
    });
    this.element.append(...this.#blocks.map((it) => it.box));
    this.element.scrollTop = scrollTop;
    const first = Math.floor(scrollTop / (ROW_HEIGHT * ROWS_PER_BLOCK));
    for (const { box } of this.#blocks.slice(first, first + 3)) this.#lazy.show(box);
    const again = focused && this.element.querySelector(`[data-stop="${CSS.escape(focused)}"]`);
    if (again instanceof HTMLElement) again.focus({ preventScroll: true });
  }

  showState() {
    for (const row of this.element.querySelectorAll('.branch')) this.#update(row);
  }

  /** @param {Entry | undefined} entry The one at the top of the screen. */
  follow(entry) {
    if (entry === this.#current) return;
    this.#current = entry;
    const isIt = (/** @type {Branch} */ it) => it.kind === 'file' && it.entries[0] === entry;
    const block = this.#blocks.find((it) => it.branches.some(isIt));
    if (block) this.#lazy.show(block.box);
    this.showState();
    if (this.element.matches(':hover, :focus-within')) return;
    this.element.querySelector('.current')?.scrollIntoView({ block: 'nearest' });
  }

  stop() {
    this.#lazy.stop();
  }

  /**
   * @param {Branch[]} branches
   * @param {string} prefix
   * @param {Entry[]} entries All that lie below it.
   * @param {number} depth
   */
  #addBelow(branches, prefix, entries, depth) {
    const folderOf = (/** @type {Entry} */ it, /** @type {number} */ from) =>
      it.file.path.slice(0, it.file.path.indexOf('/', from) + 1);
    for (let start = 0, end = 1; start < entries.length; start = end++) {
      const first = entries[start];
      let path = folderOf(first, prefix.length);
      if (!path) {
        const name = baseName(first.file.path);
        branches.push({ kind: 'file', name, path: first.file.path, depth, entries: [first] });
        continue;
      }
      while (entries[end]?.file.path.startsWith(path)) end++;
      const inside = entries.slice(start, end);
      // A folder that holds only another shares its row.
      for (let inner; (inner = folderOf(first, path.length)); path = inner) {
        if (!entries[end - 1].file.path.startsWith(inner)) break;
      }
      const name = path.slice(prefix.length, -1);
      branches.push({ kind: 'folder', name, path, depth, entries: inside });
      if (!this.#folded.has(path)) this.#addBelow(branches, path, inside, depth + 1);
    }
  }

  /** @param {Branch} branch */
  #draw(branch) {
    const { kind, name, path, depth, entries } = branch;
    if (kind === 'heading') {
      return h('h2', {}, name, h('span', { class: 'count' }, number(entries.length)));
    }
    const [entry] = entries;
    /** @type {HTMLInputElement} */
    const box = h('input', {
      type: 'checkbox',
      'aria-label': kind === 'file' ? path : `All in ${path}`,
      'data-stop': `tick ${path}`,
      onchange: () =>
        kind === 'file' ? this.#host.tick(entry, box.checked) : this.#host.tickTogether(entries),
    });
    const folder = kind === 'file' && entry.needsAttention && path.slice(0, -name.length - 1);
    const label = h('bdi', {}, name, folder && h('span', { class: 'muted' }, ` ${folder}`));
    const attributes = { title: path, 'data-stop': `open ${path}` };
    const opener =
      kind === 'file'
        ? button([statusLetter(entry.file.status), label], () => this.#host.goTo(entry), attributes)
        : button([icon('chevron'), label], () => this.#fold(path), {
            ...attributes,
            'aria-expanded': String(!this.#folded.has(path)),
          });
    const counts =
      kind === 'file' ? lineCounts(entry.file) : h('span', { class: 'muted' }, entries.length);
    const row = h('div', { class: 'branch' }, box, opener, counts);
    row.style.setProperty('--depth', String(Math.min(depth, 8)));
    this.#branchOf.set(row, branch);
    this.#update(row);
    return row;
  }

  /** @param {Element} row */
  #update(row) {
    const [branch, box] = [this.#branchOf.get(row), row.querySelector('input')];
    if (!branch || !box) return;
    setBox(box, stateOf(branch.entries));
    if (branch.kind !== 'file') return;
    const [entry] = branch.entries;
    box.disabled = entry.newer !== undefined;
    row.classList.toggle('outdated', entry.newer !== undefined);
    row.classList.toggle('current', entry === this.#current);
  }

  /** @param {string} path */
  #fold(path) {
    if (!this.#folded.delete(path)) this.#folded.add(path);
    this.show(this.#entries);
  }
}

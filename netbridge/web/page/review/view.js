// The review of one stage.

import { layout } from '../code/layout.js';
import { Line, Lost } from '../line.js';
import { attempt, toast } from '../ui/dialog.js';
import { badge, button, code, emptyState, fill, h, icon, iconButton } from '../ui/dom.js';
import { notice, patch, setBox } from '../ui/dom.js';
import { baseName, countOf, lineCounts, number } from '../ui/format.js';
import { undo } from '../views/undo.js';
import { world } from '../world.js';
import { apply, discard, discardAll } from './actions.js';
import { CommitDiffs } from './commit_diffs.js';
import { inOrder, stateOf, tickTogether } from './entry.js';
import { asidesCard, commitsCard, hasGitWork } from './extras.js';
import { FileList } from './file_list.js';
import { Tree } from './tree.js';

/** @typedef {import('./entry.js').Entry} Entry */
/** @typedef {import('./actions.js').Outcome} Outcome */

const MAX_WARNINGS = 20;
// Whoever looks at a stage locks it, so the watching waits until the first files have been read.
const WATCH_AFTER_MS = 1000;

class Review {
  /** @type {Listing | undefined} */
  #listing;
  /** @type {Error | undefined} */
  #failure;
  /** The stage's mark, as the world gave it before the last look. */
  #lookedFor = '';
  /** @type {Promise<void>} */
  #looking = Promise.resolve();
  #isBusy = false;
  #key;
  #line;
  #commitDiffs;

  #heading = h('div', { class: 'heading' });
  #actions = h('div', { class: 'actions' });
  #news = h('div', { role: 'status' });
  #outcome = h('div', { class: 'outcome', role: 'status' });
  #commits = h('div');
  #blank = h('div');
  #asides = h('div', { class: 'asides' });
  #scroller = h('div', { class: 'scroller', tabindex: 0, role: 'region', 'aria-label': 'Changes' });
  #allBox = h('input', {
    type: 'checkbox',
    'aria-label': 'All files',
    onchange: () => this.#tickAll(),
  });
  #commitsBox = h('input', {
    type: 'checkbox',
    'aria-label': 'The commits',
    onchange: () => this.#showState(),
  });
  /** @type {HTMLInputElement} */
  #filter = h('input', {
    type: 'search',
    placeholder: 'Filter files',
    'aria-label': 'Filter files',
    oninput: () => this.#files.filter(this.#filter.value),
  });
  /** @type {FileList} */
  #files;
  #tree = new Tree({
    goTo: (entry) => {
      this.element.classList.remove('shows-tree');
      this.#files.goTo(entry);
    },
    tick: (entry, on) => {
      entry.tick(on);
      this.#showState();
    },
    tickTogether: (entries) => this.#tickTogether(entries),
  });

  /** @type {import('../ui/keys.js').Key[]} */
  keys = [
    { key: 'j', repeats: true, does: 'Next hunk', act: () => this.#files.stepHunk(1) },
    { key: 'k', repeats: true, does: 'Previous hunk', act: () => this.#files.stepHunk(-1) },
    { key: 'n', repeats: true, does: 'Next file', act: () => this.#files.stepFile(1) },
    { key: 'p', repeats: true, does: 'Previous file', act: () => this.#files.stepFile(-1) },
    { key: 'x', does: 'Tick this hunk', act: () => this.#tickFocused() },
    { key: 'f', does: 'Tick this file', act: () => this.#tickFile() },
    { key: '*', does: 'Tick all that is not flagged', act: () => this.#tickAll() },
    { key: 'a', does: 'Apply what is ticked', act: () => this.#apply() },
    { key: 'd', does: 'Discard what is ticked', act: () => this.#discardTicked() },
    { key: 'e', does: 'Show all of this file', act: () => this.#files.current?.diff?.expandAll() },
    { key: 'c', does: 'Fold or unfold this file', act: () => this.#files.current?.fold() },
    layout.key,
    { key: '/', does: 'Filter the files', act: () => this.#showTree(true) },
  ];

  /** @param {string} key */
  constructor(key) {
    this.#key = key;
    this.#line = new Line('stage', key);
    this.#commitDiffs = new CommitDiffs(key, this.#scroller);
    this.#files = new FileList(this.#scroller, {
      line: this.#line,
      onTick: () => this.#showState(),
      onArranged: () => {
        this.#tree.show(this.#listed);
        this.#showState();
      },
      onScrolledTo: (entry) => this.#tree.follow(entry),
      discard: (entries) => this.#act((stage) => discard(stage, entries)),
    });
    const { element: files } = this.#files;
    fill(this.#scroller, this.#outcome, this.#commits, this.#blank, files, this.#asides);
    this.element = h(
      'div',
      { class: 'review' },
      h('div', { class: 'toolbar' }, this.#heading, this.#actions),
      this.#news,
      h('aside', {}, h('div', { class: 'filter' }, this.#allBox, this.#filter), this.#tree.element),
      this.#scroller,
    );
    layout.addEventListener('change', this.#layOut);
    this.#draw();
    this.#looking = this.#look().then(() => {
      setTimeout(() => this.#line.closed || world.review(key), WATCH_AFTER_MS);
    });
  }

  title() {
    const stage = world.stage(this.#key);
    return stage ? `${baseName(stage.project)} / ${stage.name}` : 'Review';
  }

  update() {
    const mark = world.tally(this.#key)?.mark ?? '';
    const isNews = mark !== this.#lookedFor && mark !== '';
    if (isNews && !this.#isBusy) {
      this.#lookedFor = mark;
      this.#looking = this.#looking.then(() =>
        mark === this.#listing?.mark ? undefined : this.#look(),
      );
    } else if (this.#failure instanceof Lost && !world.trouble) {
      this.#failure = undefined;
      this.#looking = this.#look();
    }
    this.#draw();
  }

  leave() {
    this.#line.close();
    this.#files.stop();
    this.#tree.stop();
    this.#commitDiffs.stop();
    layout.removeEventListener('change', this.#layOut);
    queueMicrotask(() => world.review(''));
  }

  get #listed() {
    return this.#files.listed.map((it) => it.entry);
  }

  get #ticked() {
    return inOrder(this.#files.entries.filter((it) => it.state !== 'off'));
  }

  #layOut = () => {
    this.#files.layOut();
    this.#commitDiffs.layOut();
    this.#draw();
  };

  /** @param {Entry[]} renewed */
  async #look(renewed = []) {
    try {
      /** @type {Listing} */
      const listing = await this.#line.ask({ ask: 'look' });
      const last = this.#listing;
      this.#listing = listing;
      this.#failure = undefined;
      if (listing.gitMark !== last?.gitMark) this.#commitsBox.checked = false;
      const gitOf = (/** @type {Listing | undefined} */ it) =>
        JSON.stringify([it?.gitMark, it?.commits]);
      if (gitOf(listing) !== gitOf(last))
        fill(this.#commits, commitsCard(listing, this.#commitsBox, this.#commitDiffs));
      patch(this.#asides, [asidesCard(listing, this.#asides.querySelector('[open]') !== null)]);
      this.#files.take(listing.files, new Set(renewed.map((it) => it.file.id)));
      if (!last && document.activeElement?.tagName === 'MAIN') this.#scroller.focus();
    } catch (error) {
      this.#failure = /** @type {Error} */ (error);
      this.#draw();
    }
  }

  #showState() {
    this.#files.showState();
    this.#tree.showState();
    setBox(this.#allBox, stateOf(this.#listed));
    this.#draw();
  }

  /** @param {boolean} [force] */
  #showTree(force) {
    if (this.element.classList.toggle('shows-tree', force)) this.#filter.focus();
  }

  /** @param {Entry[]} entries */
  #tickTogether(entries) {
    const passed = tickTogether(entries);
    const need = passed === 1 ? 'needs a tick of its own' : 'need ticks of their own';
    if (passed > 0) toast(`${countOf(passed, 'file')} ${need}.`, 'warn');
    this.#showState();
  }

  #tickAll() {
    const listing = this.#listing;
    const wasTicked = this.#commitsBox.checked;
    this.#tickTogether(this.#listed);
    if (!listing || !hasGitWork(listing) || this.#filter.value) return;
    const isOn = this.#listed.length > 0 ? this.#ticked.length > 0 : !wasTicked;
    const isFlagged = listing.commits.some((it) => it.flags.length > 0);
    this.#commitsBox.checked = isOn && (wasTicked || !isFlagged);
    this.#draw();
  }

  #tickFocused() {
    const focused = document.activeElement;
    if (focused instanceof HTMLInputElement) focused.click();
    else this.#tickFile();
  }

  #tickFile() {
    const entry = this.#files.current?.entry;
    entry?.tick(entry.state !== 'on');
    this.#showState();
  }

  #apply() {
    const gitMark = this.#commitsBox.checked ? this.#listing?.gitMark : undefined;
    if (this.#ticked.length === 0 && !gitMark) return toast('Tick something first.', 'warn');
    return this.#act((stage) => apply(this.#line, stage, this.#ticked, gitMark));
  }

  #discardTicked() {
    if (this.#ticked.length === 0) return toast('Tick something first.', 'warn');
    const those = (/** @type {string} */ state) => this.#ticked.filter((it) => it.state === state);
    return this.#act((stage) => discard(stage, those('on'), those('mixed')));
  }

  /** @param {(stage: Stage) => Promise<Outcome | undefined>} action */
  async #act(action) {
    const stage = world.stage(this.#key);
    if (!stage) return toast('There is no such stage.', 'warn');
    if (this.#isBusy) return toast('The last action is still under way.', 'warn');
    this.#isBusy = true;
    this.#draw();
    await attempt(async () => {
      const outcome = await action(stage);
      if (!outcome) return;
      for (const entry of outcome.touched) entry.tick(false);
      this.#commitsBox.checked = false;
      await (this.#looking = this.#look(outcome.touched));
      this.#showOutcome(outcome);
    });
    this.#isBusy = false;
    this.update();
  }

  /** @param {Outcome} outcome */
  #showOutcome({ headline, sentences, warnings, session, touched }) {
    const takeBack = (/** @type {string} */ id) =>
      this.#act(async () => {
        const said = await undo(id);
        return said ? { headline: said, sentences: [], warnings: [], touched } : undefined;
      });
    const more = warnings.length - MAX_WARNINGS;
    const summary = notice('good', h('strong', {}, headline), ' ', sentences.join(' '));
    if (session) {
      summary.append(
        h('a', { href: `#/session/${session}` }, 'Log'),
        button([icon('undo'), 'Undo'], () => takeBack(session)),
      );
    }
    fill(
      this.#outcome,
      summary,
      warnings.slice(0, MAX_WARNINGS).map((it) => notice('warn', it)),
      more > 0 && notice('warn', `And ${more} more like these.`),
    );
    this.#scroller.scrollTop = 0;
    this.#scroller.focus();
  }

  #draw() {
    const stage = world.stage(this.#key);
    const isGone = world.isLoaded && !stage;
    const isEmpty =
      !stage || !this.#listing || (this.#files.entries.length === 0 && !hasGitWork(this.#listing));
    this.element.classList.toggle('nothing-waits', isEmpty);
    patch(this.#heading, [stage && this.#drawHeading(stage)]);
    patch(this.#actions, [!isEmpty && this.#drawActions()]);
    patch(this.#blank, [this.#drawBlank(isGone, isEmpty)]);
    const outdated = this.#files.entries.filter((it) => it.newer).length;
    patch(this.#news, [
      outdated > 0 &&
        notice(
          'warn',
          `${countOf(outdated, 'file')} changed after being shown, and will not land unseen. `,
          button('Show the new versions', () => this.#files.showAllNewer()),
        ),
    ]);
  }

  /** @param {Stage} stage */
  #drawHeading(stage) {
    const files = this.#files.entries.map((it) => it.file);
    const sum = (/** @type {'added' | 'removed'} */ name) =>
      files.reduce((total, it) => total + it[name], 0);
    return [
      h(
        'span',
        { class: 'narrow-only' },
        iconButton('tree', 'Files', () => this.#showTree()),
      ),
      h(
        'h1',
        { title: stage.project },
        h('span', { class: 'muted' }, baseName(stage.project), ' / '),
        stage.name,
      ),
      stage.live && badge('agent at work', 'good'),
      files.length > 0 && h('span', { class: 'muted' }, countOf(files.length, 'file')),
      lineCounts({ added: sum('added'), removed: sum('removed') }),
      stage.lastRun &&
        h('a', { class: 'wide-only', href: `#/session/${stage.lastRun}` }, 'Session'),
    ];
  }

  #drawActions() {
    const count = this.#ticked.length;
    const listing = this.#listing;
    // Not `disabled`, which would take the focus that a dialog is to give back.
    const unless = (/** @type {boolean} */ can) => String(!can || this.#isBusy);
    const label = (/** @type {string} */ verb) => (count > 0 ? `${verb} ${number(count)}` : verb);
    return [
      layout.control(),
      count > 0
        ? button(`${label('Discard')}…`, () => this.#discardTicked(), {
            class: 'danger',
            'aria-disabled': unless(true),
          })
        : button('Discard all…', () => listing && this.#act((it) => discardAll(it, listing)), {
            class: 'danger',
            'aria-disabled': unless(true),
          }),
      button(`${label('Apply')}…`, () => this.#apply(), {
        class: 'primary',
        'aria-disabled': unless(count > 0 || this.#commitsBox.checked),
      }),
    ];
  }

  /**
   * @param {boolean} isGone
   * @param {boolean} isEmpty
   */
  #drawBlank(isGone, isEmpty) {
    const back = h('a', { href: '#/' }, 'Go to the overview');
    if (isGone) return emptyState('inbox', 'This stage is gone', back);
    if (this.#failure && !(this.#failure instanceof Lost)) {
      const again = button('Try again', () => this.#look());
      return notice('bad', this.#failure.message, ' ', again);
    }
    if (!this.#listing || !world.isLoaded) {
      return h('p', { class: 'blank' }, 'Comparing the stage with your project…');
    }
    if (isEmpty) {
      const advice = ['What an agent changes under ', code('jailbox run --write'), ' shows here. '];
      return emptyState('check', 'Nothing waits in this stage', advice, back);
    }
    const hidesAll = this.#listed.length === 0 && this.#files.entries.length > 0;
    return hidesAll && h('p', { class: 'blank' }, 'No file matches the filter.');
  }
}

/** @param {string} key */
export const reviewView = (key) => new Review(key);

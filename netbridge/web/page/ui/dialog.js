import { button, h, iconButton, notice } from './dom.js';

const MAX_ROWS = 200;
const TOAST_MS = 5000;

const toasts = h('div', { class: 'toasts', role: 'status' });

/**
 * A complaint stays until it is dismissed.
 * @param {string} text
 * @param {import('./dom.js').Tone} tone
 */
export function toast(text, tone = 'good') {
  const element = notice(tone, text);
  element.append(iconButton('close', 'Dismiss', () => element.remove()));
  if (!toasts.isConnected) document.body.append(toasts);
  toasts.append(element);
  if (tone !== 'bad') setTimeout(() => element.remove(), TOAST_MS);
}

/**
 * Shows what `action` resolves to, or why it failed.
 * @param {() => Promise<string | void>} action
 */
export async function attempt(action) {
  try {
    const outcome = await action();
    if (outcome) toast(outcome);
  } catch (error) {
    toast(error instanceof Error ? error.message : String(error), 'bad');
  }
}

/**
 * Resolves to the fields of its form, or to nothing if the buyer backs out.
 * @param {object} question
 * @param {string} question.title
 * @param {import('./dom.js').Child} [question.body]
 * @param {string} [question.yes] Without this, it can only be closed.
 * @param {boolean} [question.destroys] Then Enter alone does not say yes.
 * @returns {Promise<FormData | undefined>}
 */
export function ask({ title, body, yes, destroys = false }) {
  const hasFields = () => form.querySelector('input, select') !== null;
  const no = button(yes ? 'Cancel' : 'Close', () => dialog.close());
  const confirm = yes ? h('button', { class: destroys ? 'danger solid' : 'primary' }, yes) : null;
  const form = h(
    'form',
    {},
    h('h2', { id: 'question' }, title),
    h('div', { class: 'body' }, body),
    h('footer', {}, no, confirm),
  );
  const dialog = h('dialog', { 'aria-labelledby': 'question' }, form);
  document.body.append(dialog);
  dialog.showModal();
  if (!hasFields()) (destroys || !confirm ? no : confirm).focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      resolve(new FormData(form));
      dialog.close();
    };
    dialog.onclose = () => {
      dialog.remove();
      resolve(undefined);
    };
  });
}

/**
 * What is about to happen, a row for each thing.
 * @param {[verb: string, what: string, why?: string][]} rows
 */
export const plan = (rows) =>
  rows.length > 0 &&
  h(
    'ul',
    { class: 'plan' },
    rows
      .slice(0, MAX_ROWS)
      .map(([verb, what, why]) =>
        h(
          'li',
          {},
          h('span', { class: 'verb' }, verb),
          h('span', {}, h('code', {}, what), why && h('span', { class: 'muted' }, ` ${why}`)),
        ),
      ),
    rows.length > MAX_ROWS && h('li', { class: 'muted' }, `and ${rows.length - MAX_ROWS} more`),
  );

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control) => h('label', { class: 'field' }, label, control);

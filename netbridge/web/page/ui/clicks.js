// A browser drops a click if its control is replaced or moves between the press and the release.
// So whatever would redraw the page unasked waits for the release.

// A release can go unreported, as when a menu opens.
const LONGEST_CLICK_MS = 2000;

/** @type {Promise<unknown>} */
let click = Promise.resolve();

addEventListener('pointerdown', ({ target }) => {
  if (!(target instanceof Element && target.closest('a, button, input, label, summary'))) return;
  click = new Promise((resolve) => {
    setTimeout(resolve, LONGEST_CLICK_MS);
    // The click itself comes just after the release.
    addEventListener('pointerup', () => setTimeout(resolve), { once: true });
  });
});

export const untilClickIsOver = () => click;

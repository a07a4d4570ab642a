// What the overview and a session's own page both show of a session, and the buttons that steer it.

import { order, runCommand } from '../line.js';
import { ask, attempt, field } from '../ui/dialog.js';
import { badge, button, code, h, icon } from '../ui/dom.js';
import { baseName, duration, number } from '../ui/format.js';

/** @type {Record<string, import('../ui/dom.js').Tone>} */
const TONES = {
  active: 'good',
  pending: 'accent',
  paused: 'warn',
  disconnected: 'warn',
  aborted: 'bad',
  died: 'bad',
};

/** @type {Record<string, string>} */
const KINDS = {
  mcp: 'MCP',
  relay: 'Relay',
  run: 'Run',
  apply: 'Apply',
  undo: 'Undo',
};

/** @param {string} state */
export const stateBadge = (state) => badge(state, TONES[state]);

/** @param {Session} session */
export const kindOf = ({ kind, program }) => (program ? baseName(program) : (KINDS[kind] ?? kind));

/** @param {string[]} walls */
export const wallsOf = (walls) =>
  h('span', { class: 'walls', title: 'The walls that are up' }, icon('shield'), walls.join(' · '));

/**
 * @param {string} label
 * @param {string} text
 * @param {number} [share] Of its limit.
 */
function meter(label, text, share) {
  const bar =
    share !== undefined &&
    h('progress', { value: Math.min(share, 1).toFixed(3), 'aria-label': `${label}, of the limit` });
  const classes = `meter ${share !== undefined && share >= 0.8 ? 'near' : ''}`;
  return h('div', { class: classes }, h('dt', {}, label), h('dd', {}, text, bar));
}

/**
 * @param {Session} session
 * @param {Status} status
 */
export function meters(session, { counts, limits, deadlineMs }) {
  const used = (/** @type {string} */ label, /** @type {'reads' | 'writes'} */ name) =>
    limits[name] === 0
      ? meter(label, number(counts[name]))
      : meter(
          label,
          `${number(counts[name])} / ${number(limits[name])}`,
          counts[name] / limits[name],
        );
  const left = deadlineMs - Date.now();
  return h(
    'dl',
    { class: 'meters' },
    session.kind !== 'run' && [used('Reads', 'reads'), used('Changes', 'writes')],
    meter('Refused', number(counts.blocked)),
    deadlineMs === 0
      ? meter('Time left', 'no limit')
      : meter('Time left', duration(left), 1 - left / (limits.durationSeconds * 1000)),
  );
}

/**
 * @param {Session} session
 * @param {Status} status
 */
async function extend(session, { limits }) {
  const input = (/** @type {string} */ name, /** @type {string} */ now) =>
    h('input', { name, placeholder: `now ${now}`, autocomplete: 'off' });
  const count = (/** @type {number} */ limit) => (limit === 0 ? 'unlimited' : number(limit));
  const time = limits.durationSeconds === 0 ? 'unlimited' : duration(limits.durationSeconds * 1000);
  const body = [
    h('p', {}, "Limits count from the session's start, and 0 lifts one."),
    session.kind !== 'run' && [
      field('Reads', input('max-reads', count(limits.reads))),
      field('Changes', input('max-writes', count(limits.writes))),
    ],
    field('Time, such as 90m or 8h', input('max-duration', time)),
  ];
  const form = await ask({ title: 'Raise the limits', body, yes: 'Extend' });
  const given = [...(form ?? [])].filter(([, value]) => value !== '');
  if (given.length === 0) return undefined;
  return order(session.id, { ask: 'extend', limits: Object.fromEntries(given) });
}

/**
 * @param {Session} session
 * @param {'accept' | 'abort'} how
 */
async function end(session, how) {
  const [verb, outcome] = how === 'accept' ? ['Accept', 'completed'] : ['Abort', 'aborted'];
  const confirmed = await ask({
    title: `${verb} the session in ${baseName(session.project)}?`,
    body: h(
      'p',
      {},
      `The agent is stopped, and the log ends as ${outcome}. What has landed stays.`,
    ),
    yes: verb,
    destroys: how === 'abort',
  });
  return confirmed && runCommand(how, session.id);
}

/**
 * @param {Session} session
 * @param {Status | undefined} status One that does not answer can still be aborted.
 */
export function steering(session, status) {
  const isPaused = status?.state === 'paused';
  const turn = () => runCommand(isPaused ? 'resume' : 'pause', session.id);
  return h(
    'div',
    { class: 'buttons' },
    status && [
      button(isPaused ? 'Resume' : 'Pause', () => attempt(turn)),
      button('Extend…', () => attempt(() => extend(session, status))),
      button('Accept…', () => attempt(() => end(session, 'accept'))),
    ],
    button('Abort…', () => attempt(() => end(session, 'abort')), { class: 'danger' }),
  );
}

/**
 * It asks first, since the agent chooses the names and can make the list move.
 * @param {Session} session
 * @param {string} host
 */
export function allowButton(session, host) {
  const allow = async () => {
    const effect = ['The agent can then send all that it has read to ', code(host), '.'];
    const body = h('p', {}, effect, ' This lasts until the run ends, and is logged.');
    const confirmed = await ask({ title: 'Allow this host?', body, yes: 'Allow' });
    return confirmed && order(session.id, { ask: 'allow', host });
  };
  return button('Allow…', () => attempt(allow), { class: 'small', 'aria-label': `Allow ${host}` });
}

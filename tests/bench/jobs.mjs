import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';

import { numbered, snapshot } from '../e2e/support/files.mjs';
import { Proc } from '../e2e/support/proc.mjs';
import { applying } from './apply.mjs';
import { credentials } from './credentials.mjs';
import { BOOST, median, medians, sourceText, timed } from './measure.mjs';
import { preset } from './preset.mjs';
import { relay, relays } from './relay.mjs';
import { run } from './run.mjs';
import { stage } from './stage.mjs';
import { vm } from './vm.mjs';
import { web } from './web.mjs';
import { startServer } from './servers.mjs';

const PEER = 'server-filesystem';
const SERVERS = ['jailbox', 'peer'];

function rowOf(job, [ours, theirs], rest = {}) {
  return [{ job, ours, theirs, rival: PEER, ...rest }];
}

// One literal, one with no literal to look for first, one alternation and one that ignores case.
// Each has few matches, so that no search stops early.
const SEARCHES = [
  { query: 'cyl_bessel_j_zero\\(' },
  { query: '[A-Z]{18,}' },
  { query: '(pthread_barrier|sem_timedwait|epoll_create)\\w*\\(' },
  { query: 'deprecated.*will be removed', ignore_case: true },
];

/** Copies Boost's headers into the project, and returns the copy's path. */
function boostCopy(box) {
  if (!box.exists('boost')) {
    execFileSync('cp', ['-R', BOOST, box.project]);
    execFileSync('sync', ['--file-system', box.project]);
  }
  return box.path('boost');
}

async function withServers(box, names, use) {
  const servers = await Promise.all(names.map((name) => startServer(box, name)));
  const result = await use(servers);
  await Promise.all(servers.map((server) => server.stop()));
  return result;
}

/** One call, made of each server. */
function compareCall(box, { job, rounds, tool, params, check }) {
  return withServers(box, SERVERS, async (servers) => {
    const contender = (server) => () => timed(() => server.agent.ok(tool, params), check);
    return rowOf(job, await medians(rounds, servers.map(contender)));
  });
}

function assertSameLines(actual, expected) {
  assert.ok(expected.length > 0);
  assert.deepEqual([...actual].sort(), [...expected].sort());
}

const linesOf = (text) => text.split('\n').filter(Boolean);

async function start(box) {
  box.plant({ first: 'text' });
  async function firstRead(name) {
    const server = await startServer(box, name);
    return { server, text: await server.agent.read(box.path('first')) };
  }
  async function check({ server, text }) {
    assert.equal(text, 'text');
    await server.stop();
  }
  const contender = (name) => () => timed(() => firstRead(name), check);
  return rowOf('start to first read', await medians(15, SERVERS.map(contender)));
}

async function read(box) {
  const rows = [];
  for (const [label, size, rounds] of [
    ['4 KiB', 4 << 10, 2000],
    ['1 MiB', 1 << 20, 50],
  ]) {
    const content = sourceText(size);
    box.plant({ 'src/read.hpp': content });
    const params = { path: box.path('src/read.hpp') };
    const check = (text) => assert.ok(text === content);
    const job = `read ${label}`;
    rows.push(...(await compareCall(box, { job, rounds, tool: 'read_text_file', params, check })));
  }
  return rows;
}

async function list(box) {
  box.plant(numbered(1000, (number) => [`many/file_${number}.txt`, '']));
  const params = { path: box.path('many') };
  const expected = fs.readdirSync(params.path).map((name) => `[FILE] ${name}`);
  const check = (text) => assertSameLines(linesOf(text), expected);
  const job = 'list 1,000 files';
  return compareCall(box, { job, rounds: 200, tool: 'list_directory', params, check });
}

async function tree(box) {
  const path = boostCopy(box);
  const found = execFileSync('find', [path, '-printf', '%P\\n'], { maxBuffer: 1 << 26 });
  const expected = linesOf(found.toString());
  const flatten = (nodes, above) =>
    nodes.flatMap(({ name, children = [] }) => [
      above + name,
      ...flatten(children, `${above}${name}/`),
    ]);
  const check = (text) => assertSameLines(flatten(JSON.parse(text), ''), expected);
  const params = { path, max_entries: expected.length };
  const job = `tree of ${expected.length.toLocaleString('en')} entries`;
  return compareCall(box, { job, rounds: 9, tool: 'directory_tree', params, check });
}

/** Overwrites `count` files of 4 KiB, by calls that are sent at once. */
async function compareWrites(box, job, count, rounds) {
  // Files of its own for each, or Jailbox would refuse to overwrite what the peer wrote.
  const filesOf = (name) => numbered(count, (number) => [`src/${name}_${number}.hpp`, '']);
  for (const name of SERVERS) box.plant(filesOf(name));
  const journal = fs.openSync(box.path('../synced'), 'a');
  box.defer(() => fs.closeSync(journal));

  // The peer never syncs. Jailbox syncs the old bytes, the intent, the new file and its folder.
  function syncFourTimesEach() {
    for (let synced = 0; synced < 4 * count; synced++) {
      fs.writeSync(journal, 'x');
      fs.fdatasyncSync(journal);
    }
  }
  const text = sourceText(4 << 10);
  let version = 0;
  const contender = (server, name, afterwards) => () => {
    const files = Object.keys(filesOf(name)).map((path) => [
      box.path(path),
      `${version++}`.padEnd(text.length, text),
    ]);
    function check() {
      for (const [path, content] of files) assert.equal(fs.readFileSync(path, 'utf8'), content);
    }
    const writeAll = () => Promise.all(files.map((file) => server.agent.write(...file)));
    return timed(() => writeAll().then(afterwards), check);
  };
  const figures = await withServers(box, SERVERS, (servers) =>
    medians(rounds, [
      ...servers.map((server, index) => contender(server, SERVERS[index])),
      contender(servers.at(-1), 'peer', syncFourTimesEach),
    ]),
  );
  const synced = { theirs: figures.at(-1), rival: `${PEER} + ${4 * count} syncs` };
  return [...rowOf(job, figures), ...rowOf(job, figures, synced)];
}

const write = async (box) => [
  ...(await compareWrites(box, 'write 4 KiB', 1, 300)),
  ...(await compareWrites(box, '20 writes sent at once', 20, 40)),
];

/** Every answer must have the very lines that ripgrep finds, so none that is cut short can pass. */
async function searchContenders(box, { query, ignore_case = false }) {
  const flags = ['--line-number', '--no-heading', ...(ignore_case ? ['--ignore-case'] : [])];
  const ripgrep = async () => (await box.spawn('rg', [...flags, query, 'boost']).exit()).stdout;
  const params = { path: 'boost', query, ignore_case, is_regex: true, max_results: 1000 };
  // Jailbox shortens a long line, so only the places are compared.
  const places = (text) => linesOf(text).map((line) => line.split(':', 2).join(':'));
  const expected = places(await ripgrep());
  const check = (text) => assertSameLines(places(text), expected);
  return {
    ours: (server) => timed(() => server.agent.ok('search_files_content', params), check),
    theirs: () => timed(ripgrep, check),
  };
}

async function compareSearch(box, server, search) {
  const { ours, theirs } = await searchContenders(box, search);
  const job = `search /${search.query}/${search.ignore_case ? 'i' : ''}`;
  return rowOf(job, await medians(15, [() => ours(server), theirs]), { rival: 'ripgrep' });
}

// A session's first search also scans every file for secrets.
async function compareFirstSearch(box) {
  const { ours, theirs } = await searchContenders(box, SEARCHES[0]);
  const inNewSession = () =>
    withServers(box, ['jailbox'], async ([server]) => {
      await server.agent.ok('get_file_info', { path: '.' });
      return ours(server);
    });
  const figures = await medians(5, [inNewSession, theirs]);
  return rowOf("a session's first search", figures, { rival: 'ripgrep' });
}

async function search(box) {
  boostCopy(box);
  const rows = await compareFirstSearch(box);
  await withServers(box, ['jailbox'], async ([server]) => {
    for (const one of SEARCHES) rows.push(...(await compareSearch(box, server, one)));
  });
  return rows;
}

async function scanTree(box) {
  const path = boostCopy(box);
  const files = linesOf(execFileSync('find', [path, '-type', 'f'], { maxBuffer: 1 << 26 }) + '');
  const scanned = ({ stdout }) => assert.ok(JSON.parse(stdout).files > 0.99 * files.length);
  const ripgrep = () => box.spawn('rg', ['--fixed-strings', 'cyl_bessel_j_zero(', path]).exit();
  const [ours, theirs] = await medians(15, [
    () => timed(() => box.run(['scan', '--json', '--include-ignored', path]), scanned),
    () => timed(ripgrep, ({ status }) => assert.equal(status, 0)),
  ]);
  const job = `scan ${files.length.toLocaleString('en')} files`;
  return { job, ours, theirs, rival: 'ripgrep, one literal' };
}

// A file that --allow names is served without a scan.
async function scanOnRead(box) {
  const [path, content] = ['src/read.hpp', sourceText(1 << 20)];
  box.plant({ [path]: content });
  const check = (text) => assert.ok(text === content);
  const figures = [];
  // Two processes can differ by more than a scan takes, so several pairs are tried.
  for (let pair = 0; pair < 5; pair++) {
    const flags = [[], ['--allow', path]];
    const servers = await Promise.all(flags.map((it) => startServer(box, 'jailbox', it)));
    const contender = (server) => () => timed(() => server.agent.read(path), check);
    figures.push(await medians(60, servers.map(contender)));
    await Promise.all(servers.map((server) => server.stop()));
  }
  const [ours, theirs] = [0, 1].map((side) => median(figures.map((pair) => pair[side])));
  return { job: 'read 1 MiB, scanned', ours, theirs, rival: 'the same read under --allow' };
}

const scan = async (box) => [await scanTree(box), await scanOnRead(box)];

// PSS splits a shared page among its users, so the peer is charged only half of what it shares with
// this Node process.
async function memory(box) {
  box.plant({ first: 'text' });
  const contender = (name) => () =>
    withServers(box, [name], async ([{ pid, agent }]) => {
      assert.equal(await agent.read(box.path('first')), 'text');
      const all = [new Proc(pid), ...new Proc(pid).descendants];
      return all.reduce((sum, it) => sum + parseInt(it.field('Pss', 'smaps_rollup')), 0) / 1024;
    });
  return rowOf('idle memory (PSS)', await medians(5, SERVERS.map(contender)), {
    unit: 'MiB',
  });
}

// No peer has an undo, so the rival is the time that the same changes took to make. The undo's
// figure includes its start and its plan; the other leaves out the session's start.
async function undo(box) {
  const files = numbered(1000, (n) => [`undone/${n % 20}/${n}.hpp`, sourceText(4 << 10)]);
  box.plant(files);
  const before = snapshot(box.path('undone'));
  const isAsBefore = () => isDeepStrictEqual(snapshot(box.path('undone')), before);
  const [making, undoing] = [[], []];
  for (let round = 0; round < 5; round++) {
    await withServers(box, ['jailbox'], async ([{ agent }]) => {
      async function changeAll() {
        for (const [path, text] of Object.entries(files)) await agent.write(path, `//${text}`);
      }
      making.push(await timed(changeAll, () => assert.ok(!isAsBefore())));
    });
    const check = ({ status }) => assert.ok(status === 0 && isAsBefore());
    undoing.push(await timed(() => box.run(['undo', '--yes']), check));
  }
  const [ours, theirs] = [undoing, making].map(median);
  return [{ job: 'undo 1,000 files', ours, theirs, rival: 'making the changes' }];
}

/** Unless a runtime is named, these run under each in turn, and the others under bwrap. */
export const PER_RUNTIME = ['start', 'read', 'list', 'tree', 'write', 'search', 'memory'];

/** Each resolves to rows of `{job, ours, theirs, rival, unit?}`. */
export const JOBS = {
  start,
  read,
  list,
  tree,
  write,
  search,
  scan,
  memory,
  undo,
  apply: applying,
  relay,
  relays,
  run,
  credentials,
  preset,
  stage,
  vm,
  web,
};

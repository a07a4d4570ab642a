// A puppet stands in for each helper in turn. It plays its part honestly, then with one fault.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';

import { edit } from './support/agent.mjs';
import { Buyer } from './support/buyer.mjs';
import { MALFORMED, NONSENSE, OUT_OF_TURN, READY, faults, stage } from './support/false_child.mjs';
import { sha256, verifiedSession } from './support/log.mjs';
import { WRITE, serveMcp } from './support/mcp.mjs';
import { helpersOf } from './support/proc.mjs';
import { HEAR, LEAVE, echo, flood, knock, say, writePuppet } from './support/puppet.mjs';
import { header, message, mistyped } from './support/puppet.mjs';
import { CLIENT_INFO, LEGACY, StdioClient } from './support/stdio_client.mjs';
import { undo } from './support/undo.mjs';

const bridge = (fields) => message('FromBridge', fields);
const worker = (fields) => message('FromWorker', fields);
const auditor = (fields) => message('FromAuditor', fields);
const broker = (fields) => message('FromBroker', fields);
const init = (fields) => message('FromInit', fields);

const hash = (text) => `sha256:${sha256(text)}`;

/** Plays a client that makes one call and stays, unless it is `leaving`. */
const calling = (name, params, flags, { leaving } = {}) =>
  function play(box) {
    const jailbox = box.start(['mcp', '.', ...flags]);
    const client = new StdioClient(jailbox);
    const hello = { protocolVersion: LEGACY, capabilities: {}, clientInfo: CLIENT_INFO };
    client.send({ id: 'hello', method: 'initialize', params: hello });
    client.send({ id: 'call', method: 'tools/call', params: { name, arguments: params } });
    if (leaving) jailbox.endInput();
    const answer = () => client.unclaimed.find(({ id }) => id === 'call')?.result;
    return jailbox.exit().then((result) => ({ ...result, answer: answer() }));
  };
const reading = (options) => calling('read_file', { path: 'a' }, [], options);
const writing = (options) => calling('write_file', { path: 'a', content: 'new' }, WRITE, options);

const aborted = (box) => verifiedSession(box, 'aborted');

// The session's socket, by its path, through another process's root, and beside a descriptor.
const socketOf = (box) => `${box.env.XDG_STATE_HOME}/jailbox/sessions/*/control`;
const waysIn = (box) => `{{,/proc/*/root}${socketOf(box)},/proc/self/fd/*/{,../}control}`;

/** The puppet knocked, and nobody let it in. The same puppet gets in from outside the sandbox. */
async function assertShutOut(box, jailbox, role) {
  const outsider = writePuppet(box.path('../outsider'), [knock(socketOf(box)), LEAVE]);
  assert.equal((await box.spawn(outsider, []).exit()).stderr, 'let in by 1\n');
  // The supervisor quotes a helper's last words.
  process.kill(helpersOf(jailbox)[`jailbox-${role}`].pid, 'SIGKILL');
  assert.match((await jailbox.exit()).stderr, /was killed by signal 9: let in by 0$/m);
}

describe('a false bridge', () => {
  const call = (id, action) => bridge(`call = (id = ${id}, tool = "t", action = (${action}))`);
  const change = (id, name = 'a') => say(call(id, `path = "${name}", write = "new"`));
  const begun = [HEAR, say(bridge(READY)), say(call(1, 'path = "a", stat = void')), HEAR];
  const closes = say(bridge('inputClosed = void'));
  const start = (box) => box.start(['mcp', '.', '--write', '--max-file-size', '1K']);
  const play = (box) => start(box).exit();

  test('is served while it is honest', async (t) => {
    const box = stage(t, 'netbridge', [...begun, change(2), HEAR, closes, HEAR, LEAVE]);
    const jailbox = start(box);
    await new Buyer(box).approve();
    assert.equal((await jailbox.exit()).status, 0);
    assert.equal(box.read('a'), 'new');
    await verifiedSession(box);
  });

  faults('netbridge', play, [HEAR], {
    'a call before it is ready': [[change(1)], OUT_OF_TURN],
    'being ready without seccomp': [[say(bridge('ready = ()'))], /not confined/],
    'a wall of the wrong type': [[say(mistyped(bridge(READY), 'seccomp'))], MALFORMED],
  });

  const many = () => Array.from({ length: 65 }, (_, id) => change(id + 3));
  const huge = call(3, `malformed = "${'x'.repeat(1 << 20)}"`);
  faults(
    'netbridge',
    play,
    [...begun, change(2)],
    {
      ...NONSENSE,
      'being ready twice': [[say(bridge(READY))], OUT_OF_TURN],
      "a relay's message on stdio": [[say(bridge('relayPaused = false'))], OUT_OF_TURN],
      'a call without an action': [[say(call(3, 'path = "a"'))], /no known action/],
      'a call of the wrong type': [[say(mistyped(call(3, 'write = "new"'), 'new'))], MALFORMED],
      'one id for two calls': [[change(2, 'b')], /one call twice/],
      'a 65th open call': [many(), /too many calls/],
      'a verdict that nobody asked for': [
        [say(bridge('opinion = (id = 1, verdict = (action = allow))'))],
        /nobody asked for/,
      ],
      'calling without reading the answers': [[flood(huge)], /stopped listening/],
    },
    aborted,
  );

  test('cannot approve a change, whatever it sends, nor reach the control socket', async (t) => {
    const box = stage(t, 'netbridge', []);
    const node = (text) => `(type = file, mode = 420, hash = "${hash(text)}", bytes = "${text}")`;
    const commit = `commit = [(path = "a", before = ${node('old')}, after = ${node('new')})]`;
    writePuppet(path.join(box.program, '../jailbox-netbridge'), [
      ...begun,
      knock(waysIn(box)),
      change(2),
      say(message('ToSession', 'approve = (wholeFolder = true)')),
      say(message('ToCommitter', commit)),
      change(3),
      change(4, 'b'),
    ]);
    const jailbox = start(box);
    await new Buyer(box).pending(2);
    await assertShutOut(box, jailbox, 'netbridge');
    assert.deepEqual([box.read('a'), box.exists('b')], ['old', false]);
    assert.deepEqual((await aborted(box)).entriesOf('write_intent'), []);
  });
});

describe('a false worker', () => {
  const ready = [HEAR, say(worker(READY)), HEAR];
  const content = (fileHash = hash('false')) =>
    worker(`result = (path = "a", content = (bytes = "false", fileHash = "${fileHash}"))`);
  const changed = (name = 'a') => say(worker(`result = (path = "${name}", changed = ())`));
  const lines = (...spans) => {
    const fields = ([start, end, afterEnd]) =>
      `(beforeStart = ${start}, beforeEnd = ${end}, afterStart = ${start}, afterEnd = ${afterEnd})`;
    return `lines = [${spans.map(fields)}],`;
  };
  function prepared({
    old = 'old',
    bytes = 'new',
    digest = hash(bytes),
    mode = 420,
    ...more
  } = {}) {
    const { change = '', rest = '', diff = lines([0, old.length, bytes.length]) } = more;
    const node = (text, digest, mode) =>
      `(type = file, mode = ${mode}, hash = "${digest}", bytes = ${JSON.stringify(text)})`;
    const sides = `before = ${node(old, hash(old), 420)}, after = ${node(bytes, digest, mode)}`;
    return worker(`prepared = (${rest} ${diff} change = (${change} path = "a", ${sides}))`);
  }

  test('is believed while it is honest', async (t) => {
    const read = await reading({ leaving: true })(stage(t, 'fsworker', [...ready, say(content())]));
    assert.deepEqual([read.status, read.answer.content[0].text], [0, 'false']);
    const box = stage(t, 'fsworker', [...ready, say(prepared())]);
    const written = await writing({ leaving: true })(box);
    assert.deepEqual([written.status, written.answer.isError ?? false], [0, false]);
    assert.equal(box.read('a'), 'new');
  });

  test('cannot send a change to another file than the one that was named', async (t) => {
    for (const [other, lands] of [
      [{ 'd/a': 'old' }, false],
      [{ d: (file) => fs.symlinkSync('.', file) }, true],
    ]) {
      const box = stage(t, 'fsworker', [...ready, say(prepared())]);
      box.plant(other);
      const play = calling('write_file', { path: 'd/a', content: 'new' }, WRITE, { leaving: true });
      assert.equal((await play(box)).answer.isError ?? false, !lands);
      assert.equal(box.read('a'), lands ? 'new' : 'old');
    }
  });

  describe('cannot show one diff while other bytes land', () => {
    const [old, bytes] = ['old\nsame\n', 'new\nevil\n'];
    async function editing(t, fields) {
      const box = stage(t, 'fsworker', [...ready, say(prepared({ old, bytes, ...fields }))]);
      box.plant({ a: old });
      const session = await serveMcp(box, ['--write']);
      return { box, ...session, answer: session.agent.call('edit_file', edit('a', 'old', 'new')) };
    }

    test('if it owns up to each line, the buyer sees them, and they land', async (t) => {
      const { box, answer } = await editing(t, {});
      await new Buyer(box).pending();
      await box.start(['attach']).waitFor(/^\+new\n\+evil$/m);
      await new Buyer(box).approve();
      assert.deepEqual([(await answer).failed, box.read('a')], [false, bytes]);
    });

    test('if it leaves one out, the session ends', async (t) => {
      const { box, jailbox, answer } = await editing(t, { diff: lines([0, 4, 4]) });
      assert.equal((await answer).failed, true);
      assert.match((await jailbox.exit()).stderr, /does not turn the old bytes into the new/);
      assert.equal(box.read('a'), old);
    });

    test('if it lies about the old bytes, or a hash, nobody is asked', async (t) => {
      for (const [fields, cause] of [
        [{ old: 'old\nevil\n', diff: lines([0, 4, 4]) }, /has changed/],
        [{ digest: hash('new\nsame\n') }, /damaged/],
      ]) {
        const { box, answer } = await editing(t, fields);
        assert.match((await answer).text, cause);
        assert.equal(box.read('a'), old);
      }
    });
  });

  faults('fsworker', reading(), [HEAR], {
    'a result before it is ready': [[say(content())], OUT_OF_TURN],
  });

  faults(
    'fsworker',
    reading(),
    ready,
    {
      ...NONSENSE,
      'two results for one read': [[say(content()), say(content())], OUT_OF_TURN],
      'a change in answer to a read': [[say(prepared())], OUT_OF_TURN],
      'a listing in answer to a read': [[say(worker('result = (entries = ())'))], /does not fit/],
      'a refusal for a reason of its own': [
        [say(worker('result = (refusal = (reason = "whim"))'))],
        /unknown reason/,
      ],
      'a hash of 2 MiB': [[say(content('0'.repeat(2 << 20)))], /hash/],
    },
    aborted,
  );

  faults(
    'fsworker',
    writing(),
    ready,
    {
      'success before the commit': [[changed()], /does not fit/],
      'preparing other bytes': [[say(prepared({ bytes: 'evil' }))], /another change/],
      'preparing a move for a write': [[say(prepared({ change: 'from = "b",' }))], /another/],
      'preparing a hash that is none': [[say(prepared({ digest: 'none' }))], /hash/],
      'preparing a folder outside the project': [
        [say(prepared({ change: 'newFolders = ["../out"],' }))],
        /path/,
      ],
      'a score of 2': [[say(prepared({ rest: 'risk = (score = 2),' }))], /out of bounds/],
      'preparing another mode': [[say(prepared({ mode: 0o755 }))], /another change/],
      'a secret of the wrong type': [
        [say(mistyped(prepared({ rest: 'secret = "a rule",' }), 'a rule'))],
        MALFORMED,
      ],
    },
    aborted,
  );
});

describe('a false committer', () => {
  const committer = (fields) => say(message('FromCommitter', fields));
  const ready = [HEAR, committer(READY), HEAR];
  const blob = message('FromCommitter', `needsBlob = "${hash('')}"`);
  const cleared = [...ready, committer('inspected = ()'), HEAR];

  test('is believed while it is honest', async (t) => {
    const box = stage(t, 'committer', [...cleared, committer('committed = [(landed = true)]')]);
    const { status, answer } = await writing({ leaving: true })(box);
    assert.deepEqual([status, answer.isError ?? false], [0, false]);
  });

  faults(
    'committer',
    writing(),
    ready,
    {
      'success before the commit': [[committer('committed = [(landed = true)]')], OUT_OF_TURN],
      'asking for a file beside the blobs': [[committer('needsBlob = "../audit.log"')], /hash/],
      'asking without end': [[say(blob), echo(blob)], /too many questions/],
      'asking about no file': [[committer('readSharing = void')], /sent none/],
    },
    aborted,
  );

  faults(
    'committer',
    writing(),
    cleared,
    {
      ...NONSENSE,
      'too few outcomes': [[committer('committed = []')], /do not fit/],
      'an empty outcome': [[committer('committed = [()]')], /no outcome/],
      'a refusal for a reason of its own': [
        [committer('committed = [(refusal = (reason = "whim"))]')],
        /unknown reason/,
      ],
    },
    aborted,
  );
});

describe('a false auditor', () => {
  const head = (digest = hash('')) => auditor(`head = (count = 1, hash = "${digest}")`);
  const ready = [say(auditor(READY)), HEAR];
  const opened = [...ready, say(auditor(`opened = "${'k'.repeat(32)}"`))];

  test('is believed while it is honest', async (t) => {
    const box = stage(t, 'auditor', [...opened, echo(head())]);
    assert.equal((await writing({ leaving: true })(box)).status, 0);
    assert.equal(box.read('a'), 'new');
  });

  faults('auditor', writing(), ready, {
    'a head before the log is open': [[say(head())], OUT_OF_TURN],
    'a key of the wrong size': [[say(auditor('opened = "short"'))], /wrong size/],
  });

  faults(
    'auditor',
    writing(),
    [...opened, HEAR],
    {
      ...NONSENSE,
      'a second key': [[opened.at(-1)], OUT_OF_TURN],
      // In session.json, this would keep the buyer from the session's undo data.
      'a hash of nearly 1 MiB': [[say(head('\\x01'.repeat(1 << 19)))], /hash/],
      'a hash of the wrong type': [[say(mistyped(head(), 'sha256'))], MALFORMED],
    },
    (box) => undo(box),
  );

  // After the entries for the start and the state, the change waits, and nothing is asked.
  const supervised = calling('write_file', { path: 'a', content: 'new' }, ['--write']);
  const unasked = (frame) => [[say(Buffer.concat([head(), frame]))], OUT_OF_TURN];
  faults('auditor', supervised, [...opened, HEAR, say(head()), HEAR], {
    'a head that nobody asked for': unasked(head()),
    'approving a change': unasked(message('ToSession', 'approve = (wholeFolder = true)')),
  });

  test('cannot reach the control socket, and a change waits whatever it signs', async (t) => {
    const box = stage(t, 'auditor', []);
    const steps = [...ready, knock(waysIn(box)), opened.at(-1), echo(head())];
    writePuppet(path.join(box.program, '../jailbox-auditor'), steps);
    const { jailbox, agent } = await serveMcp(box, ['--write']);
    const refused = assert.rejects(agent.write('a', 'new'));
    await new Buyer(box).pending();
    await assertShutOut(box, jailbox, 'auditor');
    await refused;
    assert.equal(box.read('a'), 'old');
  });
});

const running = (command) => (box) => box.run(['run', '--', ...command]);

describe('a false broker', () => {
  const ready = [HEAR, say(broker(READY))];
  const report = broker('report = (egress = (protocol = "tcp", host = "a.example", count = 1))');

  test('is believed while it is honest', async (t) => {
    const box = stage(t, 'broker', [...ready, say(report), HEAR, say(broker('finished = void'))]);
    assert.equal((await running(['true'])(box)).status, 0);
    assert.equal((await verifiedSession(box)).entriesOf('egress')[0].host, 'a.example');
  });

  faults(
    'broker',
    running(['sleep', 'infinity']),
    ready,
    {
      'a message of 8 KiB': [[say(header(8192))], /impossible size/],
      'finishing unasked': [[say(broker('finished = void'))], OUT_OF_TURN],
      'allowing unasked': [[say(broker('allowed = void'))], /allowed a host unasked/],
      'a report of the wrong type': [[say(mistyped(report, 'a.example'))], MALFORMED],
    },
    aborted,
  );
});

describe('a false proxy', () => {
  const proxy = (fields) => say(message('FromProxy', fields));
  const ready = [HEAR, proxy(READY), HEAR];
  // It has no network, and the commands use none.
  const withKey = (command) => (box) =>
    box.run(['run', '--credential', 'npm', '--', ...command], {
      env: { NPM_TOKEN: 'made-up-key' },
    });

  test('is believed while it is honest', async (t) => {
    const request = proxy('request = (host = "a.example", status = 200)');
    const box = stage(t, 'proxy', [...ready, request, HEAR, proxy('finished = void')]);
    assert.equal((await withKey(['true'])(box)).status, 0);
    assert.equal((await verifiedSession(box)).entriesOf('request')[0].host, 'a.example');
  });

  faults(
    'proxy',
    withKey(['sleep', 'infinity']),
    ready,
    {
      'renewing a key that has no command': [[proxy('renew = 0')], /may not renew/],
      'finishing unasked': [[proxy('finished = void')], OUT_OF_TURN],
    },
    aborted,
  );
});

describe('a false stager', () => {
  const stager = (fields) => say(message('FromStager', fields));
  const refreshed = stager('refreshed = (leftOut = [(path = "\\x1b[2J")])');

  test('is believed while it is honest, and its words stay text', async (t) => {
    const box = stage(t, 'stager', [HEAR, refreshed]);
    const { status, stderr } = await box.run(['run', '--stage', 'named', '--', 'true']);
    assert.equal(status, 0, stderr);
    assert.match(stderr, /Left out +\\x1b\[2J/);
  });

  faults('stager', running(['true']), [HEAR], {
    'following before the refresh': [[stager('followed = ()')], OUT_OF_TURN],
  });

  faults(
    'stager',
    running(['sleep', 'infinity']),
    [HEAR, refreshed, HEAR, HEAR],
    { 'a second refresh': [[refreshed], OUT_OF_TURN] },
    aborted,
  );
});

describe('a false init', () => {
  const started = [HEAR, say(init(READY)), HEAR];
  const flow = (fields) => say(init(`flow = (${fields})`));

  test('is believed while it is honest', async (t) => {
    const ends = ['output', 'errors'].map((stream) => flow(`stream = ${stream}, end = void`));
    const steps = [flow('stream = output, bytes = "false"'), ...ends, say(init('exited = 7'))];
    const { status, stdout } = await running(['true'])(stage(t, 'init', [...started, ...steps]));
    assert.deepEqual([status, stdout], [7, 'false']);
  });

  faults('init', running(['true']), [HEAR], {
    'an exit before it is ready': [[say(init('exited = 0'))], OUT_OF_TURN],
  });

  faults(
    'init',
    running(['true']),
    started,
    {
      'a message of 4 GiB': NONSENSE['a message of 4 GiB'],
      'word of a command that nobody asked for': [
        [say(init('side = (number = 1)'))],
        /does not exist/,
      ],
      'a second exit': [[say(init('exited = 0')), say(init('exited = 0'))], OUT_OF_TURN],
      "bytes for the buyer's own input": [[flow('stream = input, bytes = "y"')], /never sent/],
    },
    aborted,
  );
});

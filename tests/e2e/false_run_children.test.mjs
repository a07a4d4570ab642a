// Puppets for the helpers of stages, images, VMs, ports and the page. Where a conversation is long,
// the real helper plays it up to the fault.
import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, test } from 'node:test';

import { Buyer } from './support/buyer.mjs';
import { FalseClock } from './support/clock.mjs';
import { MALFORMED, NONSENSE, OUT_OF_TURN, READY, faults, stage } from './support/false_child.mjs';
import { sessions, sha256 } from './support/log.mjs';
import { serveMcp } from './support/mcp.mjs';
import { HEAR, LEAVE, STALL, flood, honestUntil, message, say } from './support/puppet.mjs';
import { PEEK, TELL, mistyped, writePuppet } from './support/puppet.mjs';
import { storedImages } from './support/registry.mjs';
import { apply, commitAll, git, inStage, liveAgent } from './support/review.mjs';
import { scratch } from './support/scratch.mjs';
import { copyPrograms } from './support/users.mjs';
import { IN_VM } from './support/vm.mjs';

const hash = (text) => `sha256:${sha256(text)}`;
const NOISE = NONSENSE['a message of noise'];
const DEATH = [[LEAVE], /exited with status 0/];

const puppetIn = (box, role) => path.join(box.program, `../jailbox-${role}`);

/** Resolves to how `child` exits, while its minutes pass in moments. */
async function hurried(clock, child) {
  const timer = setInterval(() => clock.skip(61), 1000);
  return child.exit().finally(() => clearInterval(timer));
}

function assertBlames({ status, stdout, stderr }, role, cause) {
  assert.equal(status, 1, stdout + stderr);
  assert.match(stderr, new RegExp(`jailbox-${role} .*${cause.source}`));
}

/** The agent has committed a change, which waits. */
async function withWork(t) {
  const box = scratch(t, { a: 'old\n' });
  Object.assign(box, { choseRuntime: true }).env.J41_JAILBOX_RUNTIME = 'bwrap';
  commitAll(box);
  copyPrograms(box);
  await inStage(box, 'echo new > a; git commit -qam Second');
  return box;
}

function assertUntouched(box) {
  assert.deepEqual([box.read('a'), box.exists('../out')], ['old\n', false]);
  assert.equal(git(box, 'log', '--all', '--format=%s'), 'First\n');
}

/** Each fault ends an apply. Then the real helper, behind the same puppet, lands all. */
function faultsInApply(role, program, type, table) {
  test('lands nothing in an apply, and loses nothing', async (t) => {
    const box = await withWork(t);
    for (const [name, [kind, steps, cause]] of Object.entries(table)) {
      await t.test(name, async () => {
        writePuppet(puppetIn(box, role), [honestUntil(program, message(type, kind)), ...steps]);
        assertBlames(await box.run(['apply', '--yes']), role, cause);
        assertUntouched(box);
      });
    }
    writePuppet(puppetIn(box, role), [honestUntil(program)]);
    await apply(box);
    assert.equal(box.read('a') + git(box, 'log', '--format=%s'), 'new\nSecond\nFirst\n');
  });
}

describe('a false stager that reviews', () => {
  const reviewer = (fields) => message('FromReviewer', fields);
  const node = (text) => `(type = file, mode = 420, hash = "${hash(text)}")`;
  const sides = `before = ${node('old\n')}, after = ${node('new\n')}, oldSize = 4, newSize = 4`;
  const differs = (...names) => {
    const rows = names.map((name) => `(from = "${name}", path = "${name}", ${sides})`);
    return [say(reviewer(`comparison = (differences = [${rows}])`))];
  };
  const edit = 'edits = [(beforeEnd = 4, afterEnd = 4)]';
  faultsInApply('stager', 'fsworker/stage/jailbox-stager', 'FromReviewer', {
    'without seccomp': ['ready = ()', [say(reviewer('ready = ()'))], /not confined/],
    'a path outside the project': ['comparison = ()', differs('../out'), /outside the project/],
    'one path twice': ['comparison = ()', differs('a', 'a'), /out of order/],
    'a flood': ['comparison = ()', [flood(reviewer('comparison = ()'))], OUT_OF_TURN],
    'other bytes than it compared': [
      'text = ()',
      [say(reviewer(`text = (before = "old\\n", after = "bad\\n", ${edit})`))],
      /broke the protocol/,
    ],
    noise: ['text = ()', ...NOISE],
    death: ['text = ()', ...DEATH],
  });
});

describe('a false git helper', () => {
  const PROGRAM = 'fsworker/git/jailbox-git';
  const helper = (fields) => message('FromGit', fields);
  const until = (kind) => honestUntil(PROGRAM, helper(kind));

  // Only the stage's side sends a state, and only the project's side the others.
  faultsInApply('git', PROGRAM, 'FromGit', {
    'without seccomp': ['ready = ()', [say(helper('ready = ()'))], /not confined/],
    "the stage's side, of another repository": [
      'state = ()',
      [say(helper('state = (repository = "../out")'))],
      /another repository/,
    ],
    "the stage's side, vouching for commits": [
      'state = ()',
      [say(helper('commits = ()'))],
      OUT_OF_TURN,
    ],
    "the stage's side, flooding": ['state = ()', [flood(helper('state = ()'))], OUT_OF_TURN],
    "the stage's side, dying": ['state = ()', ...DEATH],
    "the project's side, in the wrong type": [
      'commits = ()',
      [say(mistyped(helper('commits = (refused = "why")'), 'why'))],
      MALFORMED,
    ],
    "the project's side, moving unasked": [
      'hostFiles = []',
      [say(helper('move = ()'))],
      OUT_OF_TURN,
    ],
    "the project's side, dying": ['move = ()', ...DEATH],
  });

  test("brings no commit over that the stage's side only claims", async (t) => {
    const box = await withWork(t);
    for (const [claim, cause] of [
      [`branch = "refs/heads/main", head = "${'1'.repeat(40)}"`, /cannot come over: git rev-list/],
      ['branch = "refs/heads/main", head = "--all"', /cannot come over: .*no valid name or id/],
    ]) {
      const lies = [say(helper(`state = (${claim})`)), HEAR, say(helper('done = void'))];
      writePuppet(puppetIn(box, 'git'), [until('state = ()'), ...lies]);
      const { stdout, stderr } = await box.run(['apply', '--yes']);
      assert.match(stdout + stderr, cause);
      assert.equal(git(box, 'log', '--all', '--format=%s'), 'First\n');
    }
  });

  for (const [name, [kind, steps, cause]] of Object.entries({
    'a work tree beside the project': [
      'survey = ()',
      [say(helper('survey = (top = "/run/jailbox")'))],
      /work tree/,
    ],
    'an offer without end': ['survey = ()', [flood(helper('offered = ()'))], OUT_OF_TURN],
    "noise from the stage's side": ['furnished = ()', ...NOISE],
  })) {
    test(`${name} stops a start`, async (t) => {
      const box = stage(t, 'git', [until(kind), ...steps]);
      commitAll(box);
      const result = await box.run(['run', '--', 'echo', 'ran']);
      assertBlames(result, 'git', cause);
      assert.equal(result.stdout, '');
    });
  }

  test('that stalls during a run ends it', async (t) => {
    const box = stage(t, 'git', [until('headMoved = false'), STALL]);
    commitAll(box);
    const clock = new FalseClock(box);
    const { child } = await liveAgent(box);
    box.plant({ a: 'saved' });
    assertBlames(await hurried(clock, child), 'git', /stopped/);
    assert.equal(sessions(box)[0].record.state, 'aborted');
  });
});

describe('a false fetcher', () => {
  const PROGRAM = 'fsworker/fetcher/jailbox-fetcher';
  const fetcher = (fields) => message('FromFetcher', fields);
  const GVISOR = ['--runtime', 'gvisor'];
  const play = (box) => box.run(['mcp', '.', ...GVISOR]);

  test('is believed while it is honest', async (t) => {
    const { agent } = await serveMcp(stage(t, 'fetcher', [honestUntil(PROGRAM)]), GVISOR);
    assert.equal(await agent.read('a'), 'old');
  });

  faults('fetcher', play, [HEAR], {
    'being ready without seccomp': [[say(fetcher('ready = ()'))], /not confined/],
    'files before it is ready': [[flood(fetcher('fetched = [()]'))], OUT_OF_TURN],
  });

  test('that offers no lane is named by the worker', async (t) => {
    const box = stage(t, 'fetcher', [HEAR, say(fetcher(READY)), say(fetcher('lane = void'))]);
    assertBlames(await play(box), 'fetcher', /offers no lane/);
  });
});

describe('a false forwarder', () => {
  const forwarder = (fields) => message('FromBroker', fields);
  const ready = say(forwarder(READY));
  // Only the sandbox's own loopback listens, and nobody connects.
  const play = (box, command = ['sleep', 'infinity']) =>
    box.run(['run', '--host-port', '4711', '--', ...command]);

  test('is believed while it is honest', async (t) => {
    assert.equal((await play(stage(t, 'forwarder', [ready]), ['true'])).status, 0);
  });

  faults('forwarder', play, [], {
    'being ready without seccomp': [[say(forwarder('ready = ()'))], /not confined/],
    'entries for the log': [[ready, flood(forwarder('report = (egress = ())'))], OUT_OF_TURN],
  });

  test('that dies ends the run', async (t) => {
    assertBlames(await play(stage(t, 'forwarder', [ready, LEAVE])), 'forwarder', DEATH[1]);
  });
});

describe('a false server of the page', () => {
  const web = (fields) => message('FromWeb', fields);
  const ready = [say(web(`${READY}, port = 4711`)), HEAR];
  const play = (box) => box.start(['web', '--json']).exit();

  faults('web', play, [], {
    'being ready without seccomp': [[say(web('ready = ()'))], /not confined/],
    'being ready twice': [[...ready, ready[0]], OUT_OF_TURN],
    noise: [[...ready, ...NOISE[0]], MALFORMED],
  });

  test('gets no clerk for a token that it has made up', async (t) => {
    const box = await withWork(t);
    await apply(box);
    const [{ id }] = sessions(box).filter((it) => it.record.transport === 'apply');
    const steps = [`signIn = (token = "0")`, `call = (clerk = "undo", subject = "${id}")`];
    const asks = steps.flatMap((fields) => [say(web(fields)), HEAR, TELL]);
    writePuppet(puppetIn(box, 'web'), [...ready, ...asks, LEAVE]);
    assertBlames(await play(box), 'web', /used already.*nobody has signed in/);
    assert.equal(box.read('a'), 'new\n');
  });
});

describe('a false imager', () => {
  const imager = (fields) => message('FromImager', fields);
  const play = (box) => box.run(['run', '--image', 'oci-archive:a', '--', 'echo', 'ran']);
  const leftNothing = (box) => assert.deepEqual(storedImages(box), []);

  test('is believed while it is honest, and its words stay text', async (t) => {
    const { stderr } = await play(stage(t, 'imager', [HEAR, say(imager('failed = "\\x1b[2J"'))]));
    assert.match(stderr, /cannot use the image .*: \\x1b\[2J/);
  });

  faults(
    'imager',
    play,
    [HEAR],
    {
      'a digest that is a path': [[say(imager('answer = "sha256:../../out"'))], /no digest/],
      'an answer of the wrong type': [
        [say(mistyped(imager('answer = "what"'), 'what'))],
        MALFORMED,
      ],
      'an answer of no kind': [[flood(imager(''))], /no answer/],
      'a message of 4 GiB': NONSENSE['a message of 4 GiB'],
    },
    leftNothing,
  );

  test('that claims an image which it has not unpacked leaves none behind', async (t) => {
    const box = stage(t, 'imager', [HEAR, say(imager(`answer = "${hash('')}"`))]);
    const { status, stdout, stderr } = await play(box);
    assert.deepEqual([status, stdout], [1, '']);
    assert.match(stderr, /jailbox-imager .*no folder/);
    leftNothing(box);
  });
});

describe('a false pauser', () => {
  async function pausing(t, steps) {
    const box = stage(t, 'pauser', steps);
    const clock = new FalseClock(box);
    const agent = await liveAgent(box);
    const child = box.start(['pause'], { env: { LD_PRELOAD: undefined } });
    const result = await (steps[0] === STALL ? hurried(clock, child) : child.exit());
    return { ...result, agent, state: (await new Buyer(box).sessions())[0].state };
  }

  test('is believed while it is honest', async (t) => {
    const { status, state } = await pausing(t, [PEEK, say('\0'), STALL]);
    assert.deepEqual([status, state], [0, 'paused']);
  });

  for (const [name, [steps, cause]] of Object.entries({
    dies: [[LEAVE], /has ended/],
    stalls: [[STALL], /stopped responding/],
    'answers unasked': [[flood('\0')], /out of turn/],
  })) {
    test(`that ${name} does not get a run called paused`, async (t) => {
      const result = await pausing(t, steps);
      assertBlames(result, 'pauser', cause);
      assert.equal(result.state, 'active');
      await result.agent.does('true');
    });
  }
});

describe('a false VM', () => {
  const init = (fields) => say(message('FromInit', fields));
  const server = [HEAR, init(READY)];
  const booted = [init(READY), HEAR, init('ready = (walls = ["vm"])'), HEAR];

  function play(t, vmfs, vm) {
    const box = stage(t, 'vm', [PEEK, ...vm]);
    writePuppet(puppetIn(box, 'vmfs'), vmfs);
    return box.run(['run', ...IN_VM, '--', 'true']);
  }

  test('is believed while it is honest', async (t) => {
    const ends = ['output', 'errors'].map((it) => init(`flow = (stream = ${it}, end = void)`));
    const { status, stderr } = await play(t, server, [...booted, ...ends, init('exited = 7')]);
    assert.equal(status, 7, stderr);
  });

  const unconfined = init('ready = ()');
  const bytes = message('FromInit', `flow = (stream = input, bytes = "y")`);
  for (const [name, [role, vmfs, vm, cause]] of Object.entries({
    'a monitor without seccomp': ['vm', server, [unconfined], /not confined/],
    'an exit before the boot': ['vm', server, [init(READY), init('exited = 0')], OUT_OF_TURN],
    'a flood of keys': ['vm', server, [...booted, flood(bytes)], /never sent/],
    'a monitor that dies': ['vm', server, [...booted, LEAVE], DEATH[1]],
    'a file server without seccomp': ['vmfs', [HEAR, unconfined], booted, /not confined/],
    'a file server that has failed': ['vmfs', [HEAR, init('failed = "why"')], booted, /why/],
    'noise from the file server': ['vmfs', [HEAR, ...NOISE[0]], booted, MALFORMED],
    'a file server that dies': ['vmfs', [HEAR, LEAVE], booted, DEATH[1]],
  })) {
    test(`${name} ends the run`, async (t) => assertBlames(await play(t, vmfs, vm), role, cause));
  }
});

// Seeded kills, failing syncs and full disks while a stage is refreshed, applied, or landed by
// --standard. `./dev soak` plays many more rounds.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { constants } from 'node:os';
import { test } from 'node:test';

import { mountDisk, ownMounts } from './support/disk.mjs';
import { inStage, liveAgent } from './support/review.mjs';
import { Scratch } from './support/scratch.mjs';
import { stageFolder } from './support/stage.mjs';
import { rounds } from './support/stream.mjs';
import { Tripwire } from './support/tripwire.mjs';
import { Workday } from './support/workday.mjs';

ownMounts();

const SYNCS = ['fsync', 'fdatasync', 'syncfs'];
const CALLS = [
  ...SYNCS,
  ...['write', 'pwrite64', 'copy_file_range', 'ftruncate', 'fallocate', 'mkdirat', 'symlinkat'],
  ...['rename', 'renameat', 'renameat2', 'link', 'linkat', 'unlink', 'unlinkat'],
];
const HELPERS = ['auditor', 'broker', 'committer', 'git', 'init', 'stager'];
const OWNERS = ['jailbox', 'git', ...HELPERS.map((name) => `jailbox-${name}`)];

function runOn(wire, args) {
  const jailbox = wire.start(args);
  jailbox.endInput();
  return jailbox.exit();
}

// Each calls `arm` when the fault may come, and resolves to how the command ended.
const ACTIVITIES = {
  apply: {
    async 'of all that waits'(day, wire, arm) {
      await inStage(day.box, day.work);
      day.save();
      arm();
      return runOn(wire, ['apply', '--yes']);
    },
  },
  'run --standard': {
    async 'as the run ends'(day, wire, arm) {
      const agent = await liveAgent(wire, ['--standard']);
      day.save();
      await agent.does(day.work);
      arm();
      return agent.end();
    },
    async 'while the agent is quiet'(day, wire, arm) {
      const agent = await liveAgent(wire, ['--standard']);
      // After the work, it might come after the landing too, and undo would rightly leave the file.
      day.save();
      await agent.does(day.work);
      arm();
      await wire.untilStruckOr(() => day.box.read('settings.py').includes('PORT'));
      return agent.end();
    },
  },
  refresh: {
    async 'that makes the stage'(day, wire, arm) {
      day.save();
      arm();
      const result = await runOn(wire, ['run', '--write', '--', 'true']);
      return { ...result, afterwards: () => inStage(day.box, day.work) };
    },
    async 'at a start'(day, wire, arm) {
      await inStage(day.box, day.work);
      day.save();
      arm();
      return runOn(wire, ['run', '--write', '--', 'true']);
    },
    async 'that follows a save'(day, wire, arm) {
      const agent = await liveAgent(wire);
      await agent.does(day.work);
      day.save();
      arm();
      const stage = `${stageFolder(day.box)}/data/upper`;
      await wire.untilStruckOr(() => fs.existsSync(`${stage}/added/deep/file`));
      return agent.end();
    },
  },
};

// Each gives the steps at which it can come, and a function that is told when one has.
const FAULTS = {
  'a kill'(box, wire, random, steps) {
    // Mostly of the process that is at work, and else of any other.
    const bystander = random.below(2) === 0 && random.pick(['jailbox', random.pick(OWNERS)]);
    const when = random.pick([(kill) => kill(), (kill) => kill(), setImmediate]);
    const fault = { steps };
    fault.strike = (step) => {
      fault.name = bystander || step.split(' ')[0];
      when(() => (wire.struck = wire.kill(fault.name)));
    };
    return fault;
  },
  'a failing sync'(box, wire, random, steps) {
    const isSync = (step) => SYNCS.includes(step.split(' ')[1]);
    const errno = constants.errno[random.pick(['EIO', 'EIO', 'ENOSPC', 'EROFS'])];
    const lasting = random.below(2) === 0;
    const fault = { steps: steps.filter(isSync) };
    fault.strike = (step) => {
      fault.name = step.split(' ')[0];
      wire.struck = true;
      return errno;
    };
    fault.later = (step) => (lasting && isSync(step) ? errno : 0);
    return fault;
  },
  'a full disk'(box, wire, random, steps, activity) {
    const { HOME, XDG_CONFIG_HOME, XDG_STATE_HOME, XDG_RUNTIME_DIR } = box.env;
    const folders = { 'the state': XDG_STATE_HOME, both: box.root, 'the project': box.project };
    // A refresh writes nothing to the project.
    const name = random.pick(Object.keys(folders).slice(0, activity === 'refresh' ? 2 : 3));
    const disk = mountDisk(box, folders[name]);
    for (const folder of [HOME, XDG_CONFIG_HOME, XDG_STATE_HOME, XDG_RUNTIME_DIR, box.project]) {
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    }
    const room = { blocks: random.pick([0, 0, 1, 4]), names: random.pick([0, 1, 100, 100]) };
    return {
      name,
      steps,
      strike() {
        disk.leave(room);
        wire.struck = true;
      },
      // It may have been too late to matter.
      wasFelt: ({ stdout, stderr }) => /No space|is full|more on a disk/i.test(stdout + stderr),
      end: disk.free,
    };
  },
};

const rehearsals = new Map();

/** The steps of a round without a fault, which must pass the same checks. */
async function rehearse(activity, manner, kind) {
  const key = JSON.stringify([activity, manner, kind]);
  if (rehearsals.has(key)) return rehearsals.get(key);
  const box = new Scratch();
  try {
    const [day, wire] = [new Workday(box, kind), new Tripwire(box, CALLS, OWNERS)];
    const result = await ACTIVITIES[activity][manner](day, wire, () => wire.arm(() => {}));
    assert.equal(result.status, 0, result.stdout + result.stderr);
    assert.equal(day.assertWhole(), `${activity === 'refresh' ? 'nothing' : 'all'} had landed`);
    return rehearsals.set(key, wire.steps).get(key);
  } finally {
    await box.dispose();
  }
}

/** Half the time a process first, so that one that takes few steps gets its turn. */
function pickPoint(random, steps) {
  const owner = random.pick([...new Set(steps.map((step) => step.split(' ')[0]))]);
  const own = random.pick([steps, steps.filter((step) => step.startsWith(`${owner} `))]);
  const index = random.below(own.length);
  return [own[index], own.slice(0, index + 1).filter((it) => it === own[index]).length];
}

async function recover(day, random, activity) {
  await day.assertLogsVerify();
  if (activity === 'refresh' || random.below(3) === 0) await day.assertStageHasBoth();
  // What an undo takes back waits again, and so it is still the agent's.
  if (activity !== 'refresh' && random.below(2) === 0) {
    await day.assertAllIsUndone();
    return day.assertAllLands();
  }
  await day.assertAllLands();
  return day.assertAllIsUndone();
}

for (const [activity, manners] of Object.entries(ACTIVITIES)) {
  for (const [title, prepare] of Object.entries(FAULTS)) {
    test(`nothing is lost to ${title} in ${activity}`, (t) =>
      rounds(t, 1, async (box, random) => {
        // Each test has the same seeds.
        for (let i = title.length + activity.length; i > 0; i--) random.below(2);
        const manner = random.pick(Object.keys(manners));
        const kind = { packages: random.below(2) === 0, commits: random.below(3) === 0 };
        const steps = await rehearse(activity, manner, kind);
        const wire = new Tripwire(box, CALLS, OWNERS);
        const fault = prepare(box, wire, random, steps, activity);
        const point = pickPoint(random, fault.steps).join(' ');
        const onStep = (step, count) => {
          if (`${step} ${count}` === point) return fault.strike(step);
          return wire.struck ? fault.later?.(step) : 0;
        };
        const day = new Workday(box, kind);
        const result = await manners[manner](day, wire, () => wire.arm(onStep));
        fault.end?.();
        try {
          assert.ok([0, 1, 128 + constants.signals.SIGKILL].includes(result.status), 'it crashed');
          const phase = day.assertWhole();
          assert.ok(activity !== 'refresh' || phase === 'nothing had landed');
          const locked = title === 'a kill' && day.removeGitLocks() ? ', with a lock of git' : '';
          await result.afterwards?.();
          await recover(day, random, activity);
          const struck = wire.struck && (fault.wasFelt?.(result) ?? true);
          return struck && `${fault.name}: ${activity === 'refresh' ? manner : phase}${locked}`;
        } catch (error) {
          const story = JSON.stringify({ manner, ...kind, fault: fault.name, point, ...result });
          throw new Error(story, { cause: error });
        }
      }));
  }
}

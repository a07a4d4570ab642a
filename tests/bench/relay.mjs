// jailbox-relay, with its walls and its database, beside a server that only forwards.
import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

import { OwnRelay, RelayClients } from '../e2e/support/own_relay.mjs';
import { Proc } from '../e2e/support/proc.mjs';
import { medians, sourceText } from './measure.mjs';

const FORWARDER = fileURLToPath(new URL('forwarder.mjs', import.meta.url));
const RIVAL = 'forwarding on socket.io';
const SESSIONS = 1000;
const JOINING_AT_ONCE = 50;
// Keeps each session under the relay's 300 calls a minute.
const ROUND_MS = 200;
const TEXT = sourceText(4 << 10);

function answer({ params: { path } }) {
  const contentHash = `sha256:${'5e'.repeat(32)}`;
  return {
    success: true,
    result: { content: [{ type: 'text', text: TEXT }] },
    metadata: { operation: 'read', path, sizeBytes: TEXT.length, contentHash, sovguardScore: 0 },
  };
}

/** A server's processes, and the agent of each of its sessions. */
async function populate(child, openSession) {
  const agents = [];
  while (agents.length < SESSIONS) {
    const batch = Array.from({ length: JOINING_AT_ONCE }, (_, n) => `job-${agents.length + n}`);
    agents.push(...(await Promise.all(batch.map(openSession))));
  }
  const first = new Proc(child.pid);
  return { processes: [first, ...first.descendants], agents };
}

// A Peer would remember every result.
function forgetful(buyer, agent) {
  for (const peer of [buyer, agent]) peer.socket.offAny();
  return agent;
}

async function startOurs(box) {
  const relay = await OwnRelay.start(box);
  const token = await relay.operator();
  return populate(relay.child, async (jobId) => {
    const made = await relay.data('POST', `/v1/jailbox/${jobId}/token`, { token });
    const buyer = await relay.fakeBuyer({ uid: made.jailboxUid }, { answer });
    return forgetful(buyer, (await relay.agent({ jobId, agentToken: made.agentToken })).peer);
  });
}

async function startTheirs(box) {
  const child = box.spawn(process.execPath, [FORWARDER]);
  const [, url] = await child.waitFor(/(http:\S+)\n/);
  const clients = new RelayClients(box, url);
  return populate(child, async (uid) => {
    const buyer = await clients.join({ type: 'buyer', uid });
    buyer.socket.on('mcp:call', (call) =>
      buyer.emit('mcp:result', { id: call.id, ...answer(call) }),
    );
    return forgetful(buyer, await clients.join({ type: 'agent', uid }));
  });
}

const sum = (items, figure) => items.reduce((total, item) => total + figure(item), 0);

/** In user space and in the kernel, over all threads. */
function cpuMicroseconds({ processes }) {
  const threads = processes.flatMap((it) => it.threads);
  return sum(threads, (it) => parseInt(it.read(`task/${it.pid}/schedstat`))) / 1000;
}

function peakMebibytes({ processes }) {
  return sum(processes, (it) => parseInt(it.field('VmHWM'))) / 1024;
}

/** Every session reads two files, one after the other. */
async function cpuPerCall(server) {
  const paths = ['src/first.hpp', 'src/second.hpp'];
  async function readAll(agent) {
    for (const path of paths) assert.equal((await agent.deliver('read_file', { path })).text, TEXT);
  }
  const before = cpuMicroseconds(server);
  await Promise.all([delay(ROUND_MS * paths.length), ...server.agents.map(readAll)]);
  return (cpuMicroseconds(server) - before) / (SESSIONS * paths.length);
}

export async function relay(box) {
  const servers = [await startOurs(box), await startTheirs(box)];
  const row = (job, unit, [ours, theirs]) => ({ job, ours, theirs, unit, rival: RIVAL });
  const cpu = await medians(
    15,
    servers.map((server) => () => cpuPerCall(server)),
  );
  return [
    row('relay, CPU a 4 KiB read', 'us', cpu),
    row('relay, 1,000 sessions (peak RSS)', 'MiB', servers.map(peakMebibytes)),
  ];
}

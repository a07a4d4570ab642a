// The inner walls of `jailbox run`. Each probe also runs outside them, as its control.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Proc } from './support/proc.mjs';
import { runIn, startRun } from './support/run.mjs';
import { RUNTIME } from './support/runtime.mjs';
import { scratch } from './support/scratch.mjs';

const onHostKernel = { skip: RUNTIME === 'gvisor' && 'gVisor has a kernel of its own' };

// The arguments are such that a call that gets through does nothing.
const PROBE = `
#include <errno.h>
#include <linux/netlink.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#define TRY(name, ...) \\
  printf("%s %s\\n", name, syscall(__VA_ARGS__) < 0 ? strerrorname_np(errno) : "works")
int main(void) {
  TRY("unshare", SYS_unshare, CLONE_NEWUSER | CLONE_PTRACE);
  TRY("clone", SYS_clone, CLONE_NEWUSER | CLONE_FS, 0, 0, 0, 0);
  TRY("clone3", SYS_clone3, 0, 0);
  TRY("setns", SYS_setns, -1, 0);
  TRY("mount", SYS_mount, 0, 0, 0, 0, 0);
  TRY("keyctl", SYS_keyctl, -1);
  TRY("TIOCSTI", SYS_ioctl, -1, TIOCSTI, 0);
  TRY("wide-TIOCSTI", SYS_ioctl, -1, TIOCSTI | 1UL << 32, 0);
  TRY("TIOCLINUX", SYS_ioctl, -1, TIOCLINUX, 0);
  TRY("vsock", SYS_socket, AF_VSOCK, -1, 0);
  TRY("packet", SYS_socket, AF_PACKET, -1, 0);
  TRY("tipc-pair", SYS_socketpair, AF_TIPC, -1, 0, 0);
  TRY("netfilter", SYS_socket, AF_NETLINK, -1, NETLINK_NETFILTER);
  TRY("sctp", SYS_socket, AF_INET, -1, 132);
  TRY("bpf", SYS_bpf, -1, 0, 0);
  TRY("io_uring", SYS_io_uring_setup, 0, 0);
  TRY("perf", SYS_perf_event_open, 0, 0, 0, 0, -1);
  TRY("userfaultfd", SYS_userfaultfd, -1);
  TRY("tcp", SYS_socket, AF_INET, SOCK_STREAM, 0);
  TRY("unix", SYS_socket, AF_UNIX, SOCK_SEQPACKET, 0);
  TRY("routes", SYS_socket, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
}`;

const DENIED = {
  unshare: 'EPERM',
  clone: 'EPERM',
  clone3: 'ENOSYS',
  setns: 'EPERM',
  mount: 'EPERM',
  TIOCSTI: 'EPERM',
  'wide-TIOCSTI': 'EPERM',
  TIOCLINUX: 'EPERM',
  vsock: 'EAFNOSUPPORT',
  packet: 'EAFNOSUPPORT',
  'tipc-pair': 'EAFNOSUPPORT',
  netfilter: 'EPROTONOSUPPORT',
  sctp: 'EPROTONOSUPPORT',
};

// A host may lack or forbid these too.
const DENIED_MAYBE_EVERYWHERE = {
  keyctl: 'ENOSYS',
  bpf: 'EPERM',
  io_uring: 'ENOSYS',
  perf: 'EPERM',
  userfaultfd: 'EPERM',
};

const ALLOWED = { tcp: 'works', unix: 'works', routes: 'works' };

function answers({ stdout, stderr, status }) {
  assert.equal(status, 0, stderr);
  const lines = stdout.trim().split('\n');
  return Object.fromEntries(lines.map((line) => line.split(' ')));
}

test('a C program builds inside, and the filter answers its calls with an errno', async (t) => {
  const box = scratch(t, { 'probe.c': PROBE });
  const inside = await runIn(
    box,
    ['--write', '--direct'],
    'cc -D_GNU_SOURCE -o probe probe.c && ./probe',
  );
  assert.deepEqual(answers(inside), { ...DENIED, ...DENIED_MAYBE_EVERYWHERE, ...ALLOWED });
  const outside = answers(await box.spawn('./probe', []).exit());
  for (const [name, errno] of Object.entries(DENIED)) assert.notEqual(outside[name], errno, name);
});

test('the command has no capability, and no descriptor but its streams', async (t) => {
  const box = scratch(t);
  const script = 'grep -E "^Cap(Prm|Eff)" /proc/self/status; ls /proc/$$/fd; true';
  const { stdout } = await runIn(box, [], script);
  assert.match(stdout, /^CapPrm:\s+0+\nCapEff:\s+0+\n0\n1\n2\n$/);
});

test(
  'every process inside is behind the filter, with no descriptor of ours',
  onHostKernel,
  async (t) => {
    const box = scratch(t);
    const run = startRun(box, [], ['sh', '-c', 'echo armed; read line']);
    await run.waitFor(/^armed/m);
    const family = new Proc(run.pid).descendants;
    const init = family.find(({ argv }) => argv[0] === 'jailbox-init');
    assert.match(init.field('NSpid'), /\s1$/);
    const [shell] = init.descendants;
    for (const it of [init, shell]) {
      assert.deepEqual([it.field('Seccomp'), it.field('NoNewPrivs')], ['2', '1']);
    }
    const ours = new Proc(run.pid).openFiles;
    assert.deepEqual(
      shell.openFiles.filter((file) => ours.includes(file)),
      [],
    );
    assert.deepEqual([shell.field('SigBlk'), shell.field('SigIgn')].map(Number), [0, 0]);
  },
);

test("the kernel's settings cannot be written, even by root", onHostKernel, async (t) => {
  const box = scratch(t);
  // This only asks, and writes nothing.
  const script = 'for f in core_pattern modprobe; do test -w /proc/sys/kernel/$f; echo $?; done';
  assert.equal(
    (await runIn(box, [], `${script}; cat /proc/sys/kernel/hostname`)).stdout,
    '1\n1\njailbox\n',
  );
  const run = startRun(box, [], ['sh', '-c', 'echo armed; read line']);
  await run.waitFor(/^armed/m);
  const isSandboxed = ({ argv }) => /^jailbox-(?!launcher)/.test(argv[0]);
  const helpers = new Proc(run.pid).descendants.filter(isSandboxed);
  assert.equal(helpers.length, 5);
  for (const helper of helpers) {
    const [, mode] = / \/proc (r[ow]),/.exec(helper.read('mountinfo'));
    assert.equal(mode, process.getuid() === 0 ? 'ro' : 'rw', helper.argv[0]);
  }
});

test('init is closed to the command, and survives a stray kill', onHostKernel, async (t) => {
  const box = scratch(t);
  const script = `for pid in $$ 1; do cat /proc/$pid/environ >/dev/null 2>&1; echo $?; done
    kill -STOP 1; kill -KILL 1; echo alive`;
  const { status, stdout } = await runIn(box, [], script);
  assert.deepEqual({ status, stdout }, { status: 0, stdout: '0\n1\nalive\n' });
});

test('the death of init is an error, not a status of the command', onHostKernel, async (t) => {
  const run = startRun(scratch(t), [], ['sh', '-c', 'echo armed; read line']);
  await run.waitFor(/^armed/m);
  const init = new Proc(run.pid).descendants.find(({ argv }) => argv[0] === 'jailbox-init');
  process.kill(init.pid, 'SIGKILL');
  const { status, stderr } = await run.exit();
  assert.notEqual(status, 0);
  assert.match(stderr, /error: jailbox-init was killed by signal 9/);
});

test('sockets, fifos, terminals and new programs work in a writable place', async (t) => {
  const box = scratch(t);
  const script = `set -e; cd /tmp; mkdir a b; cp /bin/echo a; mv a/echo b; b/echo ran
    mkfifo fifo; echo piped >fifo & cat fifo
    perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Local => "s", Listen => 1) or die $!'
    test -S s; echo shared >/dev/shm/x; cat /dev/shm/x; echo again >/dev/stdout`;
  const { stdout, stderr } = await runIn(box, [], script);
  assert.equal(stdout, 'ran\npiped\nshared\nagain\n', stderr);
});

test('Landlock allows a fifo, and refuses a device', onHostKernel, async (t) => {
  const box = scratch(t);
  const script = 'mknod /tmp/fifo p && echo made; mknod /tmp/device c 1 3';
  const { stdout, stderr } = await runIn(box, [], script);
  if (!/landlock/.test(stderr)) return t.skip('this kernel has no Landlock');
  assert.equal(stdout, 'made\n');
  // Were it only for want of a capability, this would read "Operation not permitted".
  assert.match(stderr, /device: Permission denied/);
});

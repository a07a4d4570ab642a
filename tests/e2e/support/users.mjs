import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { BUILD } from './scratch.mjs';

export const NOBODY = 65534;
export const isRoot = process.getuid() === 0;

const PROGRAMS = [
  'supervisor/jailbox',
  'auditor/jailbox-auditor',
  'fsworker/jailbox-committer',
  'fsworker/jailbox-fsworker',
  'fsworker/fetcher/jailbox-fetcher',
  'fsworker/git/jailbox-git',
  'fsworker/stage/jailbox-stager',
  'netbridge/jailbox-netbridge',
  'netbridge/relay/program/jailbox-relay',
  'netbridge/broker/jailbox-broker',
  'netbridge/netns/jailbox-netns',
  'netbridge/netns/jailbox-forwarder',
  'netbridge/proxy/jailbox-proxy',
  'netbridge/web/jailbox-web',
  'supervisor/run/imager/jailbox-imager',
  'supervisor/run/init/jailbox-init',
  'supervisor/run/init/jailbox-stat.so',
  'supervisor/run/pauser/jailbox-pauser',
  'supervisor/run/vm/boot/jailbox-boot.elf',
  'supervisor/run/vm/host/jailbox-vm',
  'supervisor/run/vm/host/jailbox-vmfs',
];

export function giveToNobody(file) {
  execFileSync('chown', ['-R', '--no-dereference', `${NOBODY}:${NOBODY}`, file]);
}

/** Makes `box` run a copy of the programs, and returns the folder that stands for build/. */
export function copyPrograms(box) {
  const build = path.join(box.root, 'build');
  for (const program of PROGRAMS) fs.cpSync(path.join(BUILD, program), path.join(build, program));
  box.program = path.join(build, PROGRAMS[0]);
  return build;
}

/** From now on, `box` belongs to a user without privileges, who runs its programs. */
export function asOrdinaryUser(box) {
  if (!isRoot) return;
  // The build tree may lie where only root can look.
  copyPrograms(box);
  giveToNobody(box.root);
  box.user = { uid: NOBODY, gid: NOBODY };
}

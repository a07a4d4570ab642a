import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';

const ROOMY = 'size=64m,nr_inodes=4000';

/** Starts this file of tests again, in a mount namespace that keeps its disks from the machine. */
export function ownMounts() {
  if (process.env.JAILBOX_TEST_MOUNTS) return;
  const again = [process.execPath, ...process.execArgv, process.argv[1]];
  const options = { env: { ...process.env, JAILBOX_TEST_MOUNTS: '1' }, stdio: 'inherit' };
  process.exit(spawnSync('unshare', ['--map-root-user', '--mount', ...again], options).status ?? 1);
}

/** Puts a disk of its own at `folder`. */
export function mountDisk(box, folder) {
  execFileSync('mount', ['-t', 'tmpfs', '-o', `${ROOMY},mode=700`, 'none', folder]);
  box.defer(() => execFileSync('umount', ['--lazy', folder]));
  // Otherwise `mount` repeats the present options, with an owner that this namespace lacks.
  const resize = (options) =>
    execFileSync('mount', ['--options-mode', 'ignore', '-o', `remount,${options}`, folder], {
      stdio: 'pipe',
    });
  function leave({ blocks, names }, tries = 5) {
    const { bsize, bfree, ffree, ...all } = fs.statfsSync(folder);
    const size = bsize * Math.max(all.blocks - bfree + blocks, 1);
    try {
      resize(`size=${size},nr_inodes=${all.files - ffree + names}`);
    } catch (error) {
      // Somebody has taken more room meanwhile.
      if (tries === 0) throw error;
      leave({ blocks, names }, tries - 1);
    }
  }
  return { leave, free: () => resize(ROOMY) };
}

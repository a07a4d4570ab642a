// Which runtimes and users each file of end-to-end tests needs. A file that is not named here runs
// under every runtime as every user.
//
// The runtime stands around the worker, and around the command of `jailbox run`. It does not bear
// on the bridge, the relay, the auditor or the committer, which always run in plain bwrap. The
// user bears on owners, modes, namespaces and cgroups.

const ONCE = [
  'apply_flags',
  'apply_random',
  'approvals',
  'at_once',
  'attestation',
  'audit',
  'bounds',
  'bridge_upstream',
  'clock',
  'config',
  'console',
  'console_jobs',
  'false_children',
  'false_run_children',
  'folders',
  'history',
  'manual',
  'many_relays',
  'many_relays_setup',
  'mcp_errors',
  'mcp_session',
  'newer_systems',
  'omissions',
  'prune',
  'reference',
  'relay_additions',
  'relay_connection',
  'relay_mcp',
  'relay_polling',
  'relay_rules',
  'relay_server_net',
  'relay_session',
  'relay_tools',
  'repeats',
  'resume',
  'review',
  'risk',
  'run_presets',
  'run_traffic',
  'run_upstream',
  'sessions',
  'sovguard',
  'stage_faults',
  'stale_writes',
  'stalls',
  'stand_ins',
  'vm',
  'web_review',
  'web_sessions',
];

const FOR_EACH_USER = [
  'apparmor',
  'apply',
  'apply_faults',
  'commits',
  'control',
  'diff',
  'full_disk',
  'launcher',
  'relay_program',
  'run_git',
  'run_widening',
  'runtimes',
  'share',
  'stages',
  'start',
  'stranding',
  'undo_crash',
  'undo_random',
  'upgrade',
  'web_safety',
];

const FOR_EACH_RUNTIME = [
  'bad_input',
  'faults',
  'gitignore',
  'limits',
  'long_search',
  'mcp_clients',
  'prescan',
  'race',
  'run_credentials',
  'run_sockets',
  'run_live',
  'standard',
  'systemd',
  'withholding',
];

export const NAMED = [...ONCE, ...FOR_EACH_USER, ...FOR_EACH_RUNTIME];

/** Where one of `runtimes` or `users` will do, it is the last. */
export function cellsOf(name, { runtimes, users }) {
  const oneIf = (list, all) => (ONCE.includes(name) || list.includes(name) ? all.slice(-1) : all);
  // `jailbox run` has no runc.
  const possible = runtimes.filter((it) => it !== 'runc' || !/^run_|^standard$/.test(name));
  return oneIf(FOR_EACH_USER, possible).flatMap((runtime) =>
    oneIf(FOR_EACH_RUNTIME, users).map((user) => ({ name, runtime, user })),
  );
}

# For the end-to-end tests. None of these is ever installed.
alias_target(
  'doubles',
  executable('planner', 'planner.cpp', dependencies: [supervisor, hashes], build_by_default: false),
  executable('puppet', 'puppet.cpp', dependencies: ipc, build_by_default: false),
  executable(
    'tripwire',
    'tripwire.cpp',
    dependencies: [ipc, dependency('libseccomp')],
    build_by_default: false,
  ),
  shared_module('odd_libc', 'odd_libc.cpp', name_prefix: '', build_by_default: false),
  shared_module('clock', 'clock.cpp', name_prefix: '', build_by_default: false),
)

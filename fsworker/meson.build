cpp.has_header('dtl/dtl.hpp', required: true)

fsworker_needs = [
  ipc,
  policy,
  dependency('libhs', include_type: 'system'),
  dependency('re2', include_type: 'system'),
]
fsworker = declare_dependency(
  link_with: static_library(
    'fsworker',
    'deadline.cpp',
    'describe.cpp',
    'encoding.cpp',
    'files.cpp',
    'folder.cpp',
    'helper_thread.cpp',
    'list.cpp',
    'listing.cpp',
    'read.cpp',
    'refusals.cpp',
    'resolver.cpp',
    'server.cpp',
    'workspace.cpp',
    dependencies: fsworker_needs,
  ),
  dependencies: fsworker_needs,
)

fsworker_program = executable(
  'jailbox-fsworker',
  'main.cpp',
  dependencies: fsworker,
  install: true,
  install_dir: helper_dir,
)

supervisor_sources += files(
  'child.cpp',
  'children.cpp',
  'client_streams.cpp',
  'notifier.cpp',
  'process.cpp',
  'programs.cpp',
  'sandbox.cpp',
)

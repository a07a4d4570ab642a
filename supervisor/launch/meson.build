supervisor_sources += files(
  'child.cpp',
  'children.cpp',
  'client_streams.cpp',
  'process.cpp',
  'programs.cpp',
  'sandbox.cpp',
)

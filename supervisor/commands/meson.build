supervisor_sources += files(
  'answer.cpp',
  'attach.cpp',
  'auditor.cpp',
  'connect.cpp',
  'diff.cpp',
  'extend.cpp',
  'mcp.cpp',
  'prune.cpp',
  'scan.cpp',
  'status.cpp',
  'steer.cpp',
  'undo.cpp',
)

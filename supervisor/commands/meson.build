supervisor_sources += files(
  'answer.cpp',
  'attach.cpp',
  'auditor.cpp',
  'connect.cpp',
  'extend.cpp',
  'mcp.cpp',
  'status.cpp',
  'steer.cpp',
)

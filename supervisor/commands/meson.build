supervisor_sources += files(
  'auditor.cpp',
  'connect.cpp',
  'mcp.cpp',
)

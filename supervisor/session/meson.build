supervisor_sources += files(
  'audit_trail.cpp',
  'call.cpp',
  'crew.cpp',
  'dispatcher.cpp',
  'entries.cpp',
  'ledger.cpp',
  'lifecycle.cpp',
  'permits.cpp',
  'serve.cpp',
  'session.cpp',
  'signals.cpp',
  'worker_link.cpp',
)

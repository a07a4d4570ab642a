supervisor_sources += files(
  'allowance.cpp',
  'prescan.cpp',
  'question.cpp',
  'report.cpp',
  'scan_worker.cpp',
)

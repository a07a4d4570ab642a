supervisor_sources += files(
  'admission.cpp',
  'browser.cpp',
  'clerks.cpp',
  'line.cpp',
  'page_host.cpp',
  'questions.cpp',
  'session_clerks.cpp',
  'stage_clerks.cpp',
)

supervisor_sources += files(
  'interrupted.cpp',
  'job.cpp',
  'recall.cpp',
  'replay.cpp',
  'resumption.cpp',
  'terms.cpp',
)

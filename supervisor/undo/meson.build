supervisor_sources += files(
  'settle.cpp',
)

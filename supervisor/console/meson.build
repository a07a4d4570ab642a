supervisor_sources += files(
  'console.cpp',
)

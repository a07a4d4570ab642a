supervisor_sources += files(
  'config.cpp',
  'keys.cpp',
  'settings.cpp',
)

supervisor_sources += files(
  'banner.cpp',
  'console.cpp',
  'feed.cpp',
)

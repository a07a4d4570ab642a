supervisor_sources += files(
  'audience.cpp',
  'banner.cpp',
  'client.cpp',
  'extension.cpp',
  'feed.cpp',
  'socket.cpp',
)

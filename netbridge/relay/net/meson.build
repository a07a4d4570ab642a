relay_sources += files(
  'budget.cpp',
  'connection.cpp',
  'http_connection.cpp',
  'proxies.cpp',
  'server.cpp',
  'socket_connection.cpp',
)

unit_suites += {
  'relay': {
    'sources': files(
      'access_test.cpp',
      'bus_test.cpp',
      'connector_test.cpp',
      'harness.cpp',
      'servers.cpp',
      'session_test.cpp',
    ),
    'dependencies': [relay_part],
  },
}

unit_suites += {
  'ipc': {
    'sources': files(
      'frame_test.cpp',
      'inbox_test.cpp',
      'link_test.cpp',
      'pumps_test.cpp',
      'session_record_test.cpp',
      'thread_team_test.cpp',
      'tunnels_test.cpp',
    ),
    'dependencies': [ipc],
  },
}

unit_suites += {
  'supervisor': {
    'sources': files(
      'approvals_test.cpp',
      'cgroup_test.cpp',
      'context_test.cpp',
      'env_file_test.cpp',
      'fixes_test.cpp',
      'landing_test.cpp',
      'line_test.cpp',
      'prepared_test.cpp',
      'refused_destinations_test.cpp',
      'session_test.cpp',
      'settings_test.cpp',
      'store_test.cpp',
    ),
    'dependencies': [supervisor_part, imager_part],
  },
}

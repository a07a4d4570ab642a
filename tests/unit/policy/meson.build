unit_suites += {
  'policy': {
    'sources': files(
      'access_test.cpp',
      'base64_test.cpp',
      'glob_test.cpp',
      'limits_test.cpp',
      'path_test.cpp',
      'seen_files_test.cpp',
      'terminal_test.cpp',
      'text_test.cpp',
    ),
    'dependencies': [policy],
  },
}

unit_suites += {
  'risk': {
    'sources': files('host_files_test.cpp', 'score_test.cpp'),
    'dependencies': [risk],
  },
}

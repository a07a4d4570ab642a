unit_suites += {
  'supervisor': {
    'sources': files('session_test.cpp', 'settings_test.cpp', 'store_test.cpp'),
    'dependencies': [supervisor],
  },
}

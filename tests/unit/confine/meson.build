unit_suites += {'confine': {'sources': files('profiles_test.cpp'), 'dependencies': [policy]}}

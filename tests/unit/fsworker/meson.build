unit_suites += {
  'fsworker': {
    'sources': files(
      'change_test.cpp',
      'confined_test.cpp',
      'containment_test.cpp',
      'diff_test.cpp',
      'edit_test.cpp',
      'harness.cpp',
      'permissions_test.cpp',
      'read_test.cpp',
      'search_test.cpp',
      'walk_test.cpp',
    ),
    'dependencies': [
      fsworker,
      declare_dependency(compile_args: '-DWORKER_PROGRAM="@0@"'.format(fsworker_program.full_path())),
    ],
    'depends': fsworker_program,
  },
}

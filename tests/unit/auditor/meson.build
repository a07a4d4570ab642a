unit_suites += {
  'auditor': {
    'sources': files(
      'attestation_test.cpp',
      'command_test.cpp',
      'history_test.cpp',
      'record_test.cpp',
      'verifier_test.cpp',
    ),
    'dependencies': [
      auditor,
      declare_dependency(compile_args: '-DAUDITOR_PROGRAM="@0@"'.format(auditor_program.full_path())),
    ],
    'depends': auditor_program,
  },
}

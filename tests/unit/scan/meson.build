unit_suites += {
  'scan': {
    'sources': files('own_tree_test.cpp', 'secrets_test.cpp'),
    'dependencies': [
      scan,
      declare_dependency(compile_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root())),
    ],
  },
}

# The programs behind `./dev accuracy`.
accuracy_programs = []
foreach name : ['list_secrets', 'plant_secrets']
  accuracy_programs += executable(
    name,
    '../../accuracy' / name + '.cpp',
    dependencies: [policy, scan],
    build_by_default: false,
  )
endforeach
alias_target('accuracy', accuracy_programs)

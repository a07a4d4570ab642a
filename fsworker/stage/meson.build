subdir('compare')

stage = declare_dependency(
  link_with: static_library(
    'stage',
    compare_sources,
    'bases.cpp',
    'beneath.cpp',
    'bulk.cpp',
    'differences.cpp',
    'editor.cpp',
    'extent.cpp',
    'followed.cpp',
    'glance.cpp',
    'keeper.cpp',
    'layers.cpp',
    'manifest.cpp',
    'plan.cpp',
    'record.cpp',
    'refresh.cpp',
    'replaced.cpp',
    'saves.cpp',
    'sieve.cpp',
    'stage.cpp',
    'survey.cpp',
    'unsynced.cpp',
    'veiler.cpp',
    cpp_pch: precompiled,
    dependencies: fsworker,
  ),
  dependencies: fsworker,
)

stager_program = executable(
  'jailbox-stager',
  'main.cpp',
  dependencies: [stage, hashes],
  install: true,
  install_dir: helper_dir,
)

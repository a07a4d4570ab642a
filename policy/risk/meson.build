# The scoring of writes, which only the worker links.
risk_needs = [policy, json, dependency('re2', include_type: 'system')]
risk = declare_dependency(
  link_with: static_library(
    'risk',
    'context.cpp',
    'docstrings.cpp',
    'host_files.cpp',
    'invisible.cpp',
    'rules.cpp',
    'score.cpp',
    dependencies: risk_needs,
  ),
  dependencies: risk_needs,
)

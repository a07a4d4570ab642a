executable(
  'list-secrets',
  '../../accuracy/list_secrets.cpp',
  dependencies: [policy, scan],
  build_by_default: false,
)

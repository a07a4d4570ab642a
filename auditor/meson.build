auditor_needs = [ipc, policy, sodium]
auditor = declare_dependency(
  link_with: static_library(
    'auditor',
    'entry_text.cpp',
    'log_format.cpp',
    'log_writer.cpp',
    'signing_key.cpp',
    dependencies: auditor_needs,
  ),
  dependencies: auditor_needs,
)

auditor_program = executable(
  'jailbox-auditor',
  'main.cpp',
  'record_command.cpp',
  dependencies: [auditor, cli11],
  install: true,
)

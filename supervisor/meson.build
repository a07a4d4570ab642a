supervisor_needs = [
  ipc,
  policy,
  cli11,
  dependency('boost', version: '>=1.81', modules: ['filesystem'], include_type: 'system'),
  # As headers alone: the little that is used is a quarter of the shared library's memory.
  dependency('spdlog', include_type: 'system').partial_dependency(includes: true),
  dependency('tomlplusplus', include_type: 'system'),
]

supervisor_sources = []
subdir('settings')
subdir('launcher')
subdir('helpers')
subdir('record')
subdir('changes')
subdir('buyer')
subdir('core')
subdir('serve')
subdir('run')
subdir('commands')

supervisor_library = static_library(
  'supervisor',
  supervisor_sources,
  # It has much code and no hot loop, so its size counts for more than its speed.
  cpp_args: [sanitized ? [] : '-Os', '-DJAILBOX_HELPERS_FROM_BIN="@0@"'.format('..' / helper_dir)],
  cpp_pch: precompiled,
  dependencies: supervisor_needs,
)
supervisor = declare_dependency(link_with: supervisor_library, dependencies: supervisor_needs)

jailbox = executable('jailbox', 'main.cpp', dependencies: [supervisor, hashes], install: true)
install_symlink('j41-jailbox', pointing_to: 'jailbox', install_dir: get_option('bindir'))

subdir('run/imager')
subdir('run/init')
subdir('run/pauser')
subdir('run/vm/boot')
subdir('run/vm/host')
subdir('systemd')

subdir('apparmor')
subdir('completions')

project(
  'jailbox',
  'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: [
    'cpp_std=c++20',
    'optimization=2',
    'debug=false',
    'warning_level=2',
    'werror=true',
    'b_pie=true',
  ],
)

cpp = meson.get_compiler('cpp')
sanitized = get_option('b_sanitize') != 'none'
# Fortified functions would hide their accesses from ASan.
checks = sanitized ? ['-fno-sanitize-recover=all', '-g1'] : ['-D_FORTIFY_SOURCE=3']
if get_option('fuzzers')
  checks += '-fsanitize=fuzzer-no-link'
elif sanitized
  # Calls compile sooner than inline checks.
  checks += cpp.get_supported_arguments('-fsanitize-address-outline-instrumentation')
endif
if cpp.get_id() == 'clang'
  # The second lets ccache keep a precompiled header.
  checks += ['-fpch-instantiate-templates', '-Xclang', '-fno-pch-timestamp']
endif
add_project_arguments(
  '-Wconversion',
  '-Wno-sign-conversion',
  '-Wno-missing-field-initializers',
  '-Wimplicit-fallthrough',
  '-Wformat=2',
  '-fstack-protector-strong',
  '-fstack-clash-protection',
  '-ffunction-sections',
  '-U_FORTIFY_SOURCE',
  checks,
  '-D_GLIBCXX_ASSERTIONS',
  '-DJAILBOX_VERSION="@0@"'.format(meson.project_version()),
  language: 'cpp',
)
add_project_link_arguments(
  '-Wl,-z,relro,-z,now,--gc-sections',
  cpp.get_supported_link_arguments('-Wl,-z,pack-relative-relocs'),
  language: 'cpp',
)

boost = dependency('boost', version: '>=1.81', include_type: 'system')
capnp = dependency('capnp', include_type: 'system')
cli11 = dependency('CLI11', include_type: 'system')
fmt = dependency('fmt', include_type: 'system')
json = dependency('nlohmann_json', include_type: 'system')
libcrypto = dependency('libcrypto')
# For programs that only hash. Loading all of it would cost each 0.7 MiB, and a millisecond.
hashes = cpp.find_library('crypto', static: true, required: false)
if not hashes.found()
  hashes = libcrypto
endif
sodium = dependency('libsodium')
threads = dependency('threads')

# Includes are spelled from here: "policy/glob.h".
top = include_directories('.')
precompiled = meson.project_source_root() / 'ipc/precompiled/common.h'
helper_dir = get_option('libexecdir') / 'jailbox'

subdir('ipc')
subdir('policy')
subdir('auditor')
subdir('fsworker')
subdir('netbridge')
subdir('supervisor')
subdir('man')
# What a local agent needs, and the review of its work.
core = [
  jailbox,
  auditor_program,
  boot_program,
  broker_program,
  committer_program,
  fetcher_program,
  forwarder_program,
  fsworker_program,
  git_program,
  imager_program,
  init_program,
  netns_program,
  pauser_program,
  proxy_program,
  stager_program,
  stat_shim,
  vm_program,
  vmfs_program,
]
alias_target('core', core)
# Meson's own `all` includes the tests.
alias_target('programs', core, netbridge_program, relay_program, web_program, man_pages, completions)
if get_option('tests')
  subdir('tests/doubles')
  subdir('tests/fuzz')
  subdir('tests/unguarded')
  subdir('tests/unit')
endif

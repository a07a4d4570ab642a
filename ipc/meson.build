schema_names = [
  'action',
  'auditor',
  'bridge',
  'broker',
  'committer',
  'control',
  'fetcher',
  'git',
  'guest',
  'imager',
  'journal',
  'proxy',
  'relay',
  'review',
  'stager',
  'vm',
  'web',
  'worker',
]
schema_sources = []
schema_headers = []
foreach name : schema_names
  generated = custom_target(
    input: name + '.capnp',
    output: [name + '.capnp.h', name + '.capnp.c++'],
    depend_files: ['action.capnp', 'auditor.capnp', 'git.capnp', 'worker.capnp'],
    command: [
      find_program('capnp'),
      'compile',
      '--src-prefix=@CURRENT_SOURCE_DIR@',
      '--output=c++:@OUTDIR@',
      '@INPUT@',
    ],
  )
  schema_headers += generated[0]
  schema_sources += generated[1]
endforeach

ipc_needs = [capnp, fmt, boost, json, threads]
ipc = declare_dependency(
  link_with: static_library(
    'ipc',
    schema_headers,
    schema_sources,
    'channel.cpp',
    'digest.cpp',
    'exec.cpp',
    'extended.cpp',
    'fd.cpp',
    'frame.cpp',
    'git_file.cpp',
    'handover.cpp',
    'inbox.cpp',
    'link.cpp',
    'loop.cpp',
    'loopback.cpp',
    'namespaces.cpp',
    'outbox.cpp',
    'pumps.cpp',
    'session_record.cpp',
    'thread_team.cpp',
    'tunnels.cpp',
    'xdg.cpp',
    include_directories: top,
    dependencies: ipc_needs,
  ),
  sources: schema_headers,
  include_directories: top,
  dependencies: ipc_needs,
)

# What each NAME_fuzzer.cpp needs. Of a library that is slow to compile, it names a few files.
json_sources = files(
  '../../netbridge/protocol/json.cpp',
  '../../netbridge/protocol/json_outline.cpp',
  '../../netbridge/protocol/json_text.cpp',
  '../../netbridge/protocol/message_buffer.cpp',
)
fuzzers = {
  'audit': {'dependencies': auditor},
  'bus': {
    'sources': files(
      '../../netbridge/relay/bus/redis_replies.cpp',
      '../../netbridge/relay/bus/seal.cpp',
      '../../netbridge/relay/connector/servers.cpp',
      '../../netbridge/relay/relay_key.cpp',
      '../../netbridge/relay/store/postgres_text.cpp',
    ),
    'dependencies': [auditor, relay_libraries],
  },
  'content': {'dependencies': [risk, veil]},
  'dns': {'dependencies': broker},
  'ipc': {},
  'mcp': {
    'sources': json_sources + files(
      '../../netbridge/protocol/arguments.cpp',
      '../../netbridge/protocol/change_tools.cpp',
      '../../netbridge/bridge/junction41/payloads.cpp',
      '../../netbridge/protocol/junction41/tools.cpp',
      '../../netbridge/protocol/listings.cpp',
      '../../netbridge/protocol/mcp/batch.cpp',
      '../../netbridge/protocol/mcp/dispatcher.cpp',
      '../../netbridge/protocol/mcp/folder_tools.cpp',
      '../../netbridge/protocol/mcp/read_tools.cpp',
      '../../netbridge/protocol/mcp/search_tools.cpp',
      '../../netbridge/protocol/mcp/tools.cpp',
      '../../netbridge/protocol/room.cpp',
      '../../netbridge/protocol/time_limit.cpp',
      '../../netbridge/protocol/tool_call.cpp',
    ),
    'dependencies': protocol_needs,
  },
  'packets': {'dependencies': broker},
  'paths': {
    'sources': files(
      '../../fsworker/paths/files.cpp',
      '../../fsworker/paths/folder.cpp',
      '../../fsworker/paths/ignore_file.cpp',
      '../../fsworker/paths/ignore_rules.cpp',
      '../../fsworker/paths/local_source.cpp',
      '../../fsworker/paths/refusals.cpp',
      '../../fsworker/paths/source.cpp',
      '../../fsworker/paths/workspace.cpp',
    ),
  },
  'proxy': {'dependencies': proxy_parts},
  'socketio': {
    'sources': json_sources + files(
      '../../netbridge/relay/json.cpp',
      '../../netbridge/relay/packets.cpp',
      '../../netbridge/protocol/socketio/packet.cpp',
      '../../netbridge/bridge/sovguard/payloads.cpp',
    ),
    'dependencies': protocol_needs,
  },
  'stage': {'dependencies': [stage, git_part], 'link_args': '-Wl,--allow-multiple-definition'},
  'start': {
    'sources': files(
      '../../supervisor/run/imager/context.cpp',
      '../../supervisor/run/imager/layers.cpp',
      '../../supervisor/run/imager/pull.cpp',
      '../../supervisor/run/imager/root.cpp',
    ),
    'dependencies': [supervisor, dependency('libarchive')],
  },
  'terminal': {},
  'tunnels': {},
  'values': {
    'sources': files(
      '../../netbridge/relay/net/proxies.cpp',
      '../../netbridge/protocol/socketio/endpoint.cpp',
      '../../netbridge/web/site.cpp',
      '../../supervisor/settings/env_file.cpp',
    ),
    'dependencies': sodium,
  },
}

# Every build describes these, so that the lint knows how to read them.
entry = static_library('entry', 'entry.cpp', include_directories: top, build_by_default: false)
foreach name, needs : fuzzers
  dependencies = [ipc, policy, libcrypto, needs.get('dependencies', [])]
  checker = static_library(name, name + '_fuzzer.cpp', dependencies: dependencies, build_by_default: false)
  if get_option('fuzzers')
    executable(
      name,
      needs.get('sources', []),
      objects: [entry.extract_objects('entry.cpp'), checker.extract_objects(name + '_fuzzer.cpp')],
      dependencies: dependencies,
      link_args: ['-fsanitize=fuzzer', needs.get('link_args', [])],
    )
  endif
endforeach

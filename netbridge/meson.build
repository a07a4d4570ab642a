netbridge_needs = [
  ipc,
  policy,
  dependency('boost', modules: ['json'], static: true, include_type: 'system'),
]
netbridge = declare_dependency(
  link_with: static_library(
    'netbridge',
    'arguments.cpp',
    'call_queue.cpp',
    'change_tools.cpp',
    'json_outline.cpp',
    'json_text.cpp',
    'listings.cpp',
    'message_buffer.cpp',
    'room.cpp',
    'tool_call.cpp',
    'uplink.cpp',
    'mcp/dispatcher.cpp',
    'mcp/folder_tools.cpp',
    'mcp/read_tools.cpp',
    'mcp/search_tools.cpp',
    'mcp/stdio_server.cpp',
    'mcp/tools.cpp',
    dependencies: netbridge_needs,
  ),
  dependencies: netbridge_needs,
)

netbridge_program = executable(
  'jailbox-netbridge',
  'main.cpp',
  dependencies: netbridge,
  install: true,
  install_dir: helper_dir,
)

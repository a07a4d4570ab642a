# The files of the three slowest libraries that unit tests reach. The sanitized build compiles no
# others, which halves its time. If a test does not link, add the file that it lacks.

netbridge_part = declare_dependency(
  link_with: static_library(
    'netbridge_part',
    objects: [
      protocol_library.extract_objects(
        'arguments.cpp',
        'change_tools.cpp',
        'json.cpp',
        'json_outline.cpp',
        'json_text.cpp',
        'listings.cpp',
        'message_buffer.cpp',
        'room.cpp',
        'time_limit.cpp',
        'tool_call.cpp',
        'junction41/tools.cpp',
        'mcp/batch.cpp',
        'mcp/dispatcher.cpp',
        'mcp/folder_tools.cpp',
        'mcp/read_tools.cpp',
        'mcp/search_tools.cpp',
        'mcp/tools.cpp',
        'socketio/endpoint.cpp',
        'socketio/packet.cpp',
      ),
      bridge_library.extract_objects(
        'call_queue.cpp',
        'junction41/payloads.cpp',
        'sovguard/gate.cpp',
        'sovguard/payloads.cpp',
        'sovguard/reading.cpp',
      ),
    ],
    build_by_default: false,
  ),
  dependencies: protocol_needs,
)

# These two gather their sources from subfolders, so a file goes by its own folder and its name.
reached = [
  'bus/guest.cpp',
  'bus/links.cpp',
  'bus/notes.cpp',
  'bus/redis_bus.cpp',
  'bus/redis_replies.cpp',
  'bus/seal.cpp',
  'bus/switchboard.cpp',
  'connector/bus_dialer.cpp',
  'connector/connector.cpp',
  'connector/postgres_link.cpp',
  'connector/servers.cpp',
  'net/proxies.cpp',
  'relay/agents.cpp',
  'relay/attestation.cpp',
  'relay/door.cpp',
  'relay/enlist.cpp',
  'relay/gate.cpp',
  'relay/hub.cpp',
  'relay/json.cpp',
  'relay/ledger.cpp',
  'relay/open_calls.cpp',
  'relay/packets.cpp',
  'relay/permissions.cpp',
  'relay/relay_key.cpp',
  'relay/reports.cpp',
  'relay/session.cpp',
  'relay/shift.cpp',
  'store/credentials.cpp',
  'store/database.cpp',
  'store/lockouts.cpp',
  'store/postgres.cpp',
  'store/postgres_schema.cpp',
  'store/postgres_store.cpp',
  'store/postgres_text.cpp',
  'store/sqlite.cpp',
  'store/sqlite_schema.cpp',
  'store/sqlite_store.cpp',
  'store/store.cpp',
  'store/store_thread.cpp',
  'changes/approvals.cpp',
  'changes/folder_answer.cpp',
  'changes/landing.cpp',
  'changes/prepared.cpp',
  'changes/settle.cpp',
  'changes/stand_ins.cpp',
  'console/cells.cpp',
  'console/line_editor.cpp',
  'console/order.cpp',
  'console/pager.cpp',
  'console/status_line.cpp',
  'buyer/extension.cpp',
  'buyer/widening.cpp',
  'review/summary.cpp',
  'web/line.cpp',
  'stage/choices.cpp',
  'stage/overview.cpp',
  'stage/text.cpp',
  'stage/walkthrough.cpp',
  'doctor/fixes.cpp',
  'helpers/cgroup.cpp',
  'helpers/cgroup_site.cpp',
  'network/refused_destinations.cpp',
  'settings/allowance.cpp',
  'settings/env_file.cpp',
  'core/lifecycle.cpp',
  'helpers/permits.cpp',
  'settings/config.cpp',
  'settings/keys.cpp',
  'settings/preset.cpp',
  'settings/preset_table.cpp',
  'settings/run_keys.cpp',
  'settings/services.cpp',
  'settings/settings.cpp',
  'record/files.cpp',
  'record/journal.cpp',
  'record/summary.cpp',
  'helpers/vetting.cpp',
  'settings/diagnostics.cpp',
  'settings/own_places.cpp',
  'settings/project.cpp',
  'settings/shell_word.cpp',
]
fs = import('fs')
reached_objects = {}
foreach name, whole : {
  'relay': [relay_library, relay_sources],
  'supervisor': [supervisor_library, supervisor_sources],
}
  chosen = []
  foreach file : whole[1]
    chosen += fs.name(fs.parent(file)) / fs.name(file) in reached ? file : []
  endforeach
  reached_objects += {name: whole[0].extract_objects(chosen)}
endforeach

relay_part = declare_dependency(
  link_with: static_library('relay_part', objects: reached_objects['relay'], build_by_default: false),
  dependencies: [netbridge_part, auditor, relay_libraries],
)
supervisor_part = declare_dependency(
  link_with: static_library(
    'supervisor_part',
    objects: reached_objects['supervisor'],
    build_by_default: false,
  ),
  dependencies: supervisor_needs,
)
imager_part = declare_dependency(
  link_with: static_library(
    'imager_part',
    objects: imager_program.extract_objects('context.cpp', 'tools.cpp'),
    build_by_default: false,
  ),
  dependencies: [ipc, policy],
)

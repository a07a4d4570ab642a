#!/usr/bin/env bash
# The main jobs, with the jailbox on the PATH: an MCP session and a run each read and write, their
# logs verify, and their changes are undone. It needs only bash and coreutils, so that it runs in a
# bare system.
set -euo pipefail

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
export HOME=$home XDG_STATE_HOME=$home/state XDG_CONFIG_HOME=$home/config XDG_RUNTIME_DIR=$home/run
export J41_API_URL=http://127.0.0.1:1 SOVGUARD_API_URL=http://127.0.0.1:1
mkdir -m 700 "$home/project" "$XDG_RUNTIME_DIR"
cd "$home/project"
echo 'first draft' >notes.txt
echo 'NOTE=not for the agent' >.env

expect() {
  [[ $1 == *"$2"* ]] || { echo "expected '$2' in: $1" >&2 && exit 1; }
}

id=0
ask() {
  echo "{\"jsonrpc\":\"2.0\",\"id\":$((++id)),\"method\":\"$1\",\"params\":$2}" >&"$to"
  read -r -t 60 answer <&"$from"
}
call() { ask tools/call "{\"name\":\"$1\",\"arguments\":$2}"; }

coproc jailbox mcp . --write --standard
server=$! from=${COPROC[0]} to=${COPROC[1]}
ask initialize '{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}'
expect "$answer" serverInfo
echo '{"jsonrpc":"2.0","method":"notifications/initialized"}' >&"$to"
call read_text_file '{"path":"notes.txt"}'
expect "$answer" 'first draft'
call read_text_file '{"path":".env"}'
expect "$answer" '"isError":true'
call write_file '{"path":"notes.txt","content":"second draft"}'
expect "$(<notes.txt)" 'second draft'
exec {to}>&-
wait "$server"

jailbox verify
expect "$(jailbox log)" notes.txt
expect "$(jailbox diff)" '+second draft'
jailbox undo --yes
expect "$(<notes.txt)" 'first draft'

seen=$(jailbox run --write -- sh -c 'cat notes.txt .env; echo "third draft" >notes.txt' </dev/null)
expect "$seen" 'first draft'
[[ $seen != *'not for the agent'* ]] || { echo "the run read .env" >&2 && exit 1; }
expect "$(<notes.txt)" 'first draft'
expect "$(jailbox diff)" '+third draft'
jailbox apply --yes
expect "$(<notes.txt)" 'third draft'
jailbox verify
jailbox undo --yes
expect "$(<notes.txt)" 'first draft'
echo "the main jobs work for $(id -un), with $(command -v jailbox)"

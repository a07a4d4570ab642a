git_needs = [ipc, policy, veil]
git_library = static_library(
  'git',
  'blanks.cpp',
  'blobs.cpp',
  'carried.cpp',
  'config.cpp',
  'furnish.cpp',
  'git.cpp',
  'history.cpp',
  'hooks.cpp',
  'host_files.cpp',
  'lfs.cpp',
  'messages.cpp',
  'move.cpp',
  'offer.cpp',
  'parcels.cpp',
  'pieces.cpp',
  'private_git.cpp',
  'receive.cpp',
  'refs.cpp',
  'repository.cpp',
  'restamp.cpp',
  'server.cpp',
  'sieve.cpp',
  'start.cpp',
  'store.cpp',
  'twins.cpp',
  'twins_in_index.cpp',
  'versions.cpp',
  # It only waits for git.
  cpp_args: sanitized ? [] : '-Os',
  cpp_pch: precompiled,
  dependencies: git_needs,
)
git_part = declare_dependency(link_with: git_library, dependencies: git_needs)

git_program = executable(
  'jailbox-git',
  'main.cpp',
  dependencies: [git_part, hashes],
  install: true,
  install_dir: helper_dir,
)

# The folders above a mask cannot be renamed inside, since that could uncover it for the next run.
# Stores of packages get no masks, because packages need their certificates.

supervisor_sources += files(
  'address_records.cpp',
  'cache_secrets.cpp',
  'cache_table.cpp',
  'caches.cpp',
  'home.cpp',
  'image_root.cpp',
  'layout.cpp',
  'lost_programs.cpp',
  'pnpm_store.cpp',
  'mount_points.cpp',
  'scratch.cpp',
  'search_path.cpp',
  'shares.cpp',
  'shelf.cpp',
  'survey.cpp',
  'system.cpp',
  'terminfo.cpp',
  'toolchain_table.cpp',
  'toolchains.cpp',
  'user_folders.cpp',
  'version_choices.cpp',
  'view.cpp',
)

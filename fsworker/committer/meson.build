# The committer may write the project, so it links no regex, scan or diff library.
committer_sources = files(
  'attributes.cpp',
  'batch.cpp',
  'commit.cpp',
  'disk.cpp',
  'glimpse.cpp',
  'order.cpp',
  'permissions.cpp',
  'server.cpp',
  'settle.cpp',
  'supervisor.cpp',
  'swap.cpp',
)

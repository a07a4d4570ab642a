supervisor_sources += files(
  'aside.cpp',
  'network.cpp',
  'ports.cpp',
  'proxy.cpp',
  'publisher.cpp',
  'refused_destinations.cpp',
  'renewer.cpp',
  'widening.cpp',
)

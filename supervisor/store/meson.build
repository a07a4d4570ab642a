supervisor_sources += files(
  'files.cpp',
  'journal.cpp',
  'project_notes.cpp',
  'session_folder.cpp',
)

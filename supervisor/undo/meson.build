supervisor_sources += files(
)

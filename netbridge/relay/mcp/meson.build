relay_sources += files('endpoint.cpp', 'headers.cpp')

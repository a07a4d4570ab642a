supervisor_sources += files('account.cpp', 'agent_home.cpp', 'login.cpp', 'program.cpp', 'settings_copy.cpp')

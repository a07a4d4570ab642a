#pragma once

#include "supervisor/run/view/layout.h"

namespace supervisor {

/// Of the entry itself, if it is a link.
bool isProgram(const Path& file);

/// The program that a script's first line names. Empty for any other file.
std::string interpreterOf(const Path& script);

/// The folder that a program was installed as: it is likely to need what lies beside it.
Path installationOf(const Trail& program, const Path& home);

/// The entries of the host's PATH that exist in the sandbox, then the private home's own bin.
std::string innerSearchPath(const Layout& layout, const Path& home);

/// Notes that a run may write there without review, so that no later command of jailbox's takes a
/// program from there. The first time, it warns if the user's shell would.
void noteExposed(const Path& share);

/// Throws, naming the mounts to add, if the host has this program and the sandbox would not. A
/// `name` with a slash in it is absolute.
void requireProgram(const std::string& name, const Layout& layout, const Path& home);

}  // namespace supervisor

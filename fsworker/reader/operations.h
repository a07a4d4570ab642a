#pragma once

// Each operation has a file of its name. It fills in its reply, or throws.

#include "fsworker/paths/resolver.h"
#include "fsworker/reader/deadline.h"
#include "fsworker/reader/locate.h"
#include "fsworker/reader/sources.h"
#include "ipc/thread_team.h"

namespace fsworker {

void read(const Workspace& workspace, const Located& file, ipc::Action::Read::Reader request,
          const ipc::ThreadTeam& team, ipc::Result::Builder result);

void list(const Workspace& workspace, Source& source, const Located& folder,
          ipc::Action::Listing::Reader request, ipc::Result::Builder result);

void describe(const Place& place, ipc::Result::Builder result);

void walk(const Workspace& workspace, Source& source, const Place& place,
          ipc::Action::Walk::Reader request, Deadline& deadline, ipc::Result::Builder result);

void search(const Workspace& workspace, const Sources& sources, const Place& place,
            ipc::Action::Search::Reader request, Deadline& deadline, const ipc::ThreadTeam& team,
            ipc::Result::Builder result);

void preview(const Workspace& workspace, const Place& place,
             capnp::List<ipc::Action::Edit>::Reader edits, ipc::Result::Builder result);

void survey(const Workspace& workspace, Source& source, ipc::FromWorker::Survey::Builder result);

/// Is told now and then how many files have been scanned, by one thread at a time.
using ScanProgress = std::function<void(uint64_t files)>;

void scan(const Workspace& workspace, const Sources& sources, bool includeIgnored,
          const ipc::ThreadTeam& team, const ScanProgress& progress,
          ipc::FromWorker::ScanReport::Builder result);

/// Works out what an action would change, and touches nothing.
void prepare(const Workspace& workspace, Source& source, ipc::Action::Reader action,
             ipc::FromWorker::Prepared::Builder result);

void examine(const Workspace& workspace, std::string_view path,
             ipc::FromWorker::Found::Builder result);

/// One file's part of a patch in git's format. `from` is its old path, even if that is the same.
std::string patch(ipc::Change::Reader change);

}  // namespace fsworker

#pragma once

// The stage's folder for git. KEY stands for one repository.
//
//   offered/roster        the repositories                  } Written at a start. A run sees all
//   offered/KEY/objects   the history that the stage gets   } of it, read-only, and so does the
//   offered/KEY/twins     what stands in for its secrets    } stage's side.
//   offered/KEY/blanks    and for files beside a subfolder  }
//   offered/KEY/lfs       the content of Git LFS            }
//   offered/KEY/hooks     those that run the project's too  }
//   offered/KEY/offer     what its .git should be made from }
//   offered/KEY/held      what it was last made from        }
//   received/KEY/objects  the agent's commits, once checked
//   received/KEY/lfs      what they hold in Git LFS
//   received/KEY/tips     the newest of them
//   received/KEY/base     the branch and the commit at which they begin
//   received/KEY/sifting  which objects are kept out of the history
//   received/KEY/twinned  the paths at which they were
//   received/KEY/bare     a repository with no settings, in which to read that history
//   outer                 the .git of a project that is a subfolder
//   beside                what a run puts beside the project, such as a further work tree

#include <map>

#include "fsworker/git/git.h"
#include "ipc/bytes.h"
#include "ipc/frame.h"
#include "ipc/git.capnp.h"

namespace fsworker::git {

/// Ids by full names.
using Refs = std::map<std::string, std::string>;
/// The values of each key, in their order.
using Settings = std::map<std::string, Words>;

struct Head {
  /// Empty if it is detached.
  std::string branch;
  /// Empty before the first commit.
  std::string id;

  bool operator==(const Head&) const = default;
};

/// See ipc::GitOffer.
struct Offer {
  Path workTree;
  Head head;
  Refs refs;
  Settings settings;
  std::map<std::string, std::string> files;
  Words absent;
  std::string subfolder;

  bool operator==(const Offer&) const = default;

  /// Whether this tracked path is left out of the stage, or lies beside the project.
  bool lacks(std::string_view path) const;
};

/// What a request is about.
struct Site {
  explicit Site(ipc::ToGit::Setup::Reader setup);

  Path offered(std::string_view repository) const;
  Path offeredInside(std::string_view repository) const;
  Path received(std::string_view repository) const;

  /// The repositories that the stage was given.
  Words roster() const;

  Git git;
  Path project;
  std::string stage;
  Path folder;
  Path files;
  Path inside;
  Path home;
  /// Where git looks for `git/ignore`.
  Path configHome;
  Words shares;
  bool signs;
  Words exclude;
  Words allow;
  std::string standInKey;
};

/// Empty if there is no such regular file.
std::string readText(const Path& file);

/// Also empty for a link. A `.git` that came with a download could point one at any secret.
std::string readOwnText(const Path& file);

/// It appears whole or not at all, and with the folders above it.
class NewFile {
 public:
  explicit NewFile(Path path);
  NewFile(const NewFile&) = delete;
  ~NewFile();

  void write(std::string_view bytes) const;
  void sync() const;
  void finish();

 private:
  Path path_;
  std::string what_;
  std::string draft_;
  ipc::Fd file_;
};

void writeText(const Path& file, std::string_view text);

/// For a record that no start could make again.
void writeDurably(const Path& file, std::string_view text);

/// For one that a start makes again, and so a power cut may have emptied.
std::optional<ipc::Frame> readUnsynced(const Path& file);

/// With its time, by which git tells whether an index can be trusted. A missing one, or a link,
/// gives none.
void copyIndex(const Path& from, const Path& to);

std::optional<Offer> readOffer(const Path& file);
void writeOffer(const Path& file, const Offer& offer);

Head readBase(const Site& site, std::string_view repository);
void writeBase(const Site& site, std::string_view repository, const Head& base);

std::map<std::string, std::string> mapOf(capnp::List<ipc::GitPair>::Reader pairs);

void fillPairs(capnp::List<ipc::GitPair>::Builder pairs, const auto& items) {
  unsigned next = 0;
  for (const auto& [name, value] : items) {
    pairs[next].setName(ipc::bytes(name));
    pairs[next++].setValue(ipc::bytes(value));
  }
}

}  // namespace fsworker::git

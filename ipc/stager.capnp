# Between the supervisor and jailbox-stager: one request at a time, one reply to each, or `failed`.
# Paths are relative to the project.
@0xb6e1f3a94c7d2058;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ipc");

struct ToStager {
  union {
    unset @0 :Void;
    refresh @1 :Refresh;      # First, and once. -> any number of bulk and progress; then refreshed
    verdict @2 :Verdict;      # Answers `bulk` and `envFiles`.
    mounted @3 :Void;         # Comes with the stage's data folder, with the overlay in it. No reply.
    watch @4 :Void;           # Comes with an inotify descriptor. No reply.
    follow @5 :Void;          # Brings in what the buyer has saved. -> followed
    veil @6 :Veil;            # The only request of `jailbox-stager veil`. -> veiled
    leave @7 :Bool;           # No agent works any more. True if one could write. -> left
  }

  struct Refresh {
    rules @0 :StageRules;
    hostRoots @1 :List(Data); # How the host spells the project, to follow absolute links.
    isFirst @2 :Bool;         # Nothing has used the stage yet.
  }

  struct Veil {
    standInKey @0 :Data;
    bytes @1 :Data;           # Of a file among the settings of an agent.
    isSettings @2 :Bool;      # Whatever might be a credential is replaced, even with no finding.
  }

  struct Verdict {
    tracked @0 :List(Data);   # Those that git tracks, or that hold something that it does.
    canOverlay @1 :Bool;
  }
}

struct FromStager {
  union {
    unset @0 :Void;
    failed @1 :Data;
    bulk @2 :List(Data);      # Dependency folders and large files, which it would like to link.
    progress @3 :Progress;
    refreshed @4 :Refreshed;
    followed @5 :Followed;
    envFiles @6 :List(Data);  # It would like to know which of them git tracks.
    veiled @7 :Veiled;
    left @8 :Left;
  }

  struct Progress {
    done @0 :UInt64;
    total @1 :UInt64;         # 0 while it links, and does not know.
  }

  struct Refreshed {
    hasBulk @0 :Bool;         # The lower layer holds something.
    leftOut @1 :List(LeftOut);
    nested @2 :List(Data);    # Folders below the top that hold a `.git`.
    setAside @3 :List(Data);  # The agent's, but hidden now or gone, and so moved to `aside`.
    behind @4 :List(Data);    # The buyer has changed these, and the stage has the agent's version.
    replaced @5 :List(LeftOut);  # Files with stand-ins.
  }

  struct LeftOut {
    path @0 :Data;            # A folder's ends in "/".
    reason @1 :Data;          # Empty if it is hidden by its name.
  }

  struct Veiled {
    cause @0 :Data;           # Empty if the agent gets the file as it is.
    withholds @1 :Bool;
    shown @2 :Data;           # Only if there is a cause, and it does not withhold.
  }

  struct Followed {
    isWatching @0 :Bool;      # False if inotify has no room for all folders. It must then be polled.
  }

  struct Left {
    gitMark @0 :Data;         # Only if no file differs from its base: a hash of the state of git.
    setAside @1 :List(Data);  # The agent wrote to these after a save had replaced them.
  }
}

struct StageRules {
  exclude @0 :List(Data);
  allow @1 :List(Data);
  release @2 :Data;           # Of jailbox, whose next one may know more secrets.
  standInKey @3 :Data;
}

struct ManifestEntry {
  # A stage's manifest is a sequence of these, as frames. It is stored, so fields are only ever
  # appended. fsworker/stage/record.h explains a record.

  union {
    unset @0 :Void;
    records @1 :List(Record); # Each replaces any earlier one for its path.
    intent @2 :Record;        # Written before the stage's file is swapped. If it is the last entry,
                              # the stage shows whether that happened.
    rules @3 :StageRules;     # All records were made under these.
  }

  struct Record {
    folder @0 :Data;          # Empty for the same as in the record before.
    name @1 :Data;
    kind @2 :UInt8;
    holdsPackages @3 :Bool;
    mode @4 :UInt32;
    project @5 :Stamp;
    staged @6 :Stamp;
    offset @7 :UInt64;
    size @8 :UInt64;
    reason @9 :Data;
    isTracked @10 :Bool;
  }

  struct Stamp {
    inode @0 :UInt64;
    size @1 :UInt64;
    modified @2 :Int64;       # In nanoseconds, as is the next.
    changed @3 :Int64;
  }
}

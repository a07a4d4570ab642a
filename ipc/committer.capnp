# Between the supervisor and the committer: one request at a time, one reply to each. Before it
# replies, the committer may ask for what its sandbox keeps from it.
@0xe4b7a1c95d3f6082;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ipc");

using import "action.capnp".Ready;
using import "action.capnp".Result;
using import "worker.capnp".Attributes;
using import "worker.capnp".Change;
using import "worker.capnp".ToWorker;

struct ToCommitter {
  union {
    unset @0 :Void;
    setup @1 :ToWorker.Setup;  # First, and once. -> ready
    inspect @2 :Change;        # Touches nothing. -> inspected
    commit @3 :List(Change);   # None at, above or below another's paths. -> committed
    settle @4 :Change;         # Clears up after a commit that was cut short. -> settled
    resolve @8 :Data;          # A path through links, to check the worker by. -> resolved

    proceed @9 :Bool;          # Follows each commit, unasked: whether its undo data is on disk.
                               # Until then, only temporary files are made.
    # Answers.
    blob @5 :Void;             # With its descriptor attached, unless it is missing.
    sharing @6 :Attributes.Sharing;
    shared @7 :Bool;
  }
}

struct FromCommitter {
  union {
    unset @0 :Void;
    ready @1 :Ready;
    inspected @2 :Inspection;
    committed @3 :List(Outcome);  # One for each change.
    settled @4 :Outcome;          # With a refusal if there is no telling.
    resolved @8 :Data;            # Empty if it leads to no place that may be changed.

    # Questions. The last two come with the descriptor of a file or folder.
    needsBlob @5 :Data;           # By its hash. -> blob
    readSharing @6 :Void;         # -> sharing
    writeSharing @7 :Attributes.Sharing;  # -> shared
  }

  struct Inspection {
    refusal @0 :Result.Refusal;   # Absent unless a commit would be refused now.
    creationMask @1 :UInt16;      # The bits that something new may have there.
    attributes @2 :Attributes;    # Of what would be deleted.
  }

  struct Outcome {
    landed @0 :Bool;
    refusal @1 :Result.Refusal;   # After an I/O error, only `settle` can tell whether it landed.
    note @2 :Data;                # What the buyer must know, such as where a save was kept.
  }
}

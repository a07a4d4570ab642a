# Between the supervisor and the bridge. Calls overlap, and are matched to answers by id.
@0xdda29745562e043c;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ipc");

using import "action.capnp".Action;
using import "action.capnp".Ready;
using import "action.capnp".Result;

const maxOpenCalls :UInt32 = 64;
# A bridge that has more calls than this unanswered has broken the protocol.

enum Command {
  unset @0;
  pause @1;
  resume @2;
  accept @3;
  abort @4;
}

struct ToBridge {
  union {
    unset @0 :Void;
    setup @1 :Setup;      # First, and once. -> ready
    answer @2 :Answer;    # Exactly one for each call, also for a cancelled one.
    connect @3 :Announcement;  # Relay only, once. -> connected or failed
    command @4 :Command;  # Relay only: pause or resume, as the buyer did.
    finish @5 :Finish;    # Last. The bridge sends what it still holds, and exits.
    consult @6 :Question;  # Only if SovGuard is set up. -> opinion
    checkpoint @7 :Checkpoint;  # Relay only, also while it is away. The last comes before finish.
    outcome @8 :Answer;   # Of a change that no call waits for any more, for the relay's records.
  }

  struct Setup {
    writable @0 :Bool;
    maxFileSize @1 :UInt64;
    union {
      unset @2 :Void;
      stdio :group {
        # The client's input and output are descriptors 3 and 4.
        root @3 :Data;    # The project's path on the host.
      }
      relay :group {
        url @4 :Data;
        uid @5 :Data;
        reconnectToken @6 :Data;  # If given, it is shown in place of the UID.
      }
    }
    sovguard @7 :SovGuard;  # Absent unless a key is given.
    upstreamProxy @8 :Data;  # These two as policy/egress/upstream_proxy.h reads them.
    noProxy @9 :Data;
  }

  struct SovGuard {
    url @0 :Data;
    key @1 :Data;
  }

  struct Question {
    id @0 :UInt64;
    content @1 :Data;
    path @2 :Data;
    runsOnHost @3 :Bool;
  }

  struct Answer {
    id @0 :UInt64;
    result @1 :Result;
    approved @2 :Bool;
    score @3 :Float64;
    logged @4 :Bool = true;  # False if it has no log entry of its own, as a repeat has not.
  }

  struct Checkpoint {
    # The log as far as it is on disk, in the words of an attestation.
    seq @0 :UInt64;       # Of the last entry.
    headHash @1 :Data;    # "sha256:HEX" of that entry's line.
    filesRead @2 :UInt64;
    filesWritten @3 :UInt64;
    commandsRun @4 :UInt64;
    operationsBlocked @5 :UInt64;
  }

  struct Announcement {
    # What the relay is told on each connect.
    publicKey @0 :Data;   # The 32 bytes.
    directoryHash @1 :Data;
    allowed @2 :List(Data);
    mode @3 :Data;        # These two as in the log's first entry, also after a resume.
    writable @4 :Bool;
    session @5 :Data;
  }

  struct Finish {
    command @0 :Command;  # For the relay: accept, abort, or unset if it ended the session itself.
    log @1 :Data;         # The closed log, for the relay; empty if it is too large to offer.
  }
}

struct FromBridge {
  union {
    unset @0 :Void;
    ready @1 :Ready;
    call @2 :Call;
    cancel @3 :UInt64;    # The id of an open call, or of one whose answer is on its way.
    notice @4 :Data;      # A line for the buyer.
    failed @5 :Data;      # The bridge cannot go on, and says why and what to do.

    inputClosed @6 :Void;  # Stdio only: the client is done, and no call follows.

    # The rest are for a relay only.
    connected @7 :Void;
    disconnected @8 :Data;  # Why. The bridge keeps trying until it is told to finish.
    relayPaused @9 :Bool;   # The relay's own view: its first, and each change.
    relayEnded @10 :Data;   # Why. This is final.

    opinion @11 :Opinion;  # On either transport: exactly one for each question.

    relayKey @12 :Data;     # The 32 bytes of the key with which the relay will attest.
    attestation @13 :Data;  # After accept: the relay's signed line as it came, without a newline.
  }

  struct Opinion {
    id @0 :UInt64;
    union {
      unavailable @1 :Data;  # Why.
      verdict :group {
        action @2 :Advice;
        score @3 :Float64;
        flags @4 :List(Data);
        warnings @5 :List(Data);  # Whatever the action.
        unscanned @6 :Data;   # Why the verdict does not cover all of the content, if it does not.
      }
    }
  }

  enum Advice {
    allow @0;
    warn @1;
    block @2;
  }

  struct Call {
    id @0 :UInt64;        # The bridge's own number, never the agent's.
    tool @1 :Data;        # As the agent named it.
    action @2 :Action;
    meantToChange @3 :Bool;  # Of a malformed call, so that it is logged as a write.
    patienceMs @4 :UInt32;   # How long the agent can wait for the buyer; 0 is without limit.
    relayId @5 :Data;        # The relay's name for the call, the same if it is delivered again.
  }
}

# Between a session and the buyer: its own console, and those who come through its control socket.
# Text from the agent is passed on as it is. Whoever shows it escapes it.
@0xb1f3c0d27a9e4c55;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ipc");

using import "auditor.capnp".LogEntry;

struct ToSession {
  # Each gets one `reply`, but for the first two.
  union {
    unset @0 :Void;
    status @1 :Void;      # -> status
    attach @2 :Void;      # -> all that the session's own console gets, from now on
    approve @3 :Approval;  # Its reply waits until the change has landed or failed.
    reject @4 :Rejection;
    pause @5 :Void;
    resume @6 :Void;
    extend @7 :Extension;
    accept @8 :Void;
    abort @9 :Void;
    allow @10 :Data;      # Of a run: as for --allow-host. Its reply waits until that holds.
    publish @11 :UInt16;  # Of a run: as for --port. Likewise.
    # Once one of these two is done, the connection speaks guest.capnp, with the session as init.
    exec @12 :Void;        # A further command in a run. The client goes on with `setup`.
    takeTerminal @13 :Void;  # That of a detached run. The client goes on with `resize`.
    inspect @14 :Data;    # The id of a change that waits. -> prompt with its bytes, or a refusal
  }
  fromPage @15 :Bool;     # The log is to say that it came from `jailbox web`.

  struct Approval {
    id @0 :Data;
    wholeFolder @1 :Bool;  # Also all later changes under a folder, but for deletions and moves.
    folder @2 :Data;      # Which: the prompt's folder or one above it. Empty for the prompt's own.
    removals @3 :Bool;    # With `wholeFolder`: deletions and moves there too.
  }

  struct Rejection {
    id @0 :Data;
    reason @1 :Data;      # For the agent.
  }

  struct Extension {
    # New limits, counted from the session's start. 0 lifts one, and -1 leaves it as it is.
    reads @0 :Int64 = -1;
    writes @1 :Int64 = -1;
    durationSeconds @2 :Int64 = -1;
  }
}

struct FromSession {
  union {
    unset @0 :Void;
    reply @1 :Reply;
    status @2 :Status;    # When asked for, and to consoles soon after it changes.
    line @3 :Line;
    prompt @4 :Prompt;    # The change to decide on now. It replaces the one before.
    noPrompt @5 :Void;    # The last prompt is settled, and none follows it.
    ended @6 :Bool;       # Last: whether the session completed.
  }

  struct Reply {
    done @0 :Bool;
    message @1 :Data;     # What was done, or why not.
  }

  struct Status {
    id @0 :Data;
    project @1 :Data;
    state @2 :Data;
    mode @3 :Data;        # read-only, supervised or standard
    walls @4 :List(Data);
    reads @5 :UInt64;
    writes @6 :UInt64;
    blocked @7 :UInt64;
    writtenBytes @8 :UInt64;
    limits @9 :LogEntry.Limits;  # 0 is no limit.
    deadlineMs @10 :Int64;       # Since the epoch; 0 if there is none.
    pending @11 :List(Pending);  # In the order in which they are asked.
    network @12 :Network;        # Only of a run.
    stage @13 :Data;              # Empty if it works on the project itself.
    terminal @14 :Terminal;
    clipboard @15 :Bool;          # The commands of this run may write to the clipboard.
  }

  struct Network {
    mode @0 :Data;        # public, allowlist or none
    allowed @1 :List(Data);    # The hosts, of the start and since.
    published @2 :List(UInt16);
    refused @3 :List(Refusal);  # The latest, newest first, but for those allowed since.
  }

  struct Refusal {
    destination @0 :Data;  # Such as "a.example:443 (tcp)".
    reason @1 :Data;
    count @2 :UInt64;
    allowance @3 :Data;   # What `allow` would take to open it. Empty if nothing would.
  }

  enum Terminal {
    own @0;               # The session stays with whatever started it.
    detached @1;
    attached @2;          # It was detached, and `jailbox attach` has its terminal now.
  }

  struct Pending {
    id @0 :Data;
    tool @1 :Data;
    path @2 :Data;
  }

  struct Line {
    text @0 :Data;
    timeMs @1 :Int64;     # Since the epoch. 0 for a line of the banner or the summary.
    tone @2 :Tone;
  }

  enum Tone {
    plain @0;
    served @1;            # The first word is a verdict.
    refused @2;           # Likewise.
    warning @3;
  }

  struct Prompt {
    id @0 :Data;
    tool @1 :Data;
    kind @2 :Kind;
    path @3 :Data;        # Resolved. For a move, the destination.
    from @4 :Data;
    oldSize @5 :UInt64;
    newSize @6 :UInt64;
    diff @7 :Data;        # Unified. It can be several times as large as the largest file.
    notes @8 :List(Data);     # What else will happen, such as new folders.
    warnings @9 :List(Data);  # What should make the buyer look twice.
    folder @10 :Data;     # What `wholeFolder` would cover; "." is the project. Empty if not offered.
    before @11 :Data;     # These two only for `inspect`: the file as the diff shows it.
    after @12 :Data;
  }

  enum Kind {
    create @0;
    modify @1;
    delete @2;
    move @3;
    makeFolder @4;
  }
}

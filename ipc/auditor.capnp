# Between the supervisor and the auditor. Entries are typed, so the auditor signs only lines that
# it built itself. jailbox-audit-log(5) describes the fields.
@0xce3f76081638d703;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ipc");

using import "action.capnp".Ready;

struct ToAuditor {
  union {
    unset @0 :Void;
    open @1 :Void;        # Once, with the log's descriptor attached. -> opened
    append @2 :LogEntry;  # -> head, once written; start, resume and end are synced
    sync @3 :Void;        # -> head, once all is on disk
    reopen @4 :Tail;      # In place of open, for a log that was recalled. -> opened
    recall @5 :Recall;    # The one request to `jailbox-auditor recall`, with the log. -> recalled
  }

  struct Recall {
    # What session.json knows of the log.
    session @0 :Data;
    publicKeys @1 :List(Data);  # In base64.
    checkpoint @2 :FromAuditor.Head;
  }
}

struct FromAuditor {
  union {
    unset @0 :Void;
    ready @1 :Ready;      # Unasked, first.
    opened @2 :Data;      # The 32 bytes of the session's public key.
    head @3 :Head;
    failed @4 :Data;      # The log could not be written or recalled, and why. Nothing follows.
    recalled @5 :History;
  }

  struct Head {
    count @0 :UInt64;     # Entries in the log.
    hash @1 :Data;        # "sha256:HEX" of the last line.
    tally @2 :Tally;
  }
}

struct Tally {
  # The calls in a log, as an attestation counts them.
  filesRead @0 :UInt64;
  filesWritten @1 :UInt64;
  commandsRun @2 :UInt64;
  operationsBlocked @3 :UInt64;
}

struct Tail {
  # Where a verified log ends.
  head @0 :FromAuditor.Head;
  sizeBytes @1 :UInt64;
}

struct History {
  # What a verified log says of its session.
  tail @0 :Tail;
  ended @1 :Bool;
  start @2 :LogEntry.Start;
  limits @3 :LogEntry.Limits;     # The latest.
  totals @4 :LogEntry.End;        # The counts so far, and the latest state with its reason.
  paused @5 :Bool;                # A pause was not lifted, whatever the state is now.
  delivered @6 :List(LogEntry.Call);  # The latest changes that landed and may come again, in order.
  openIntents @7 :List(LogEntry.Intent);  # Those of the last round that have no outcome, in order.
  seen @8 :List(Mark);            # What the agent believes each file to hold.
  runsOnHost @9 :List(Data);      # Of all changes that landed.

  const maxDelivered :UInt32 = 4096;

  struct Mark {
    path @0 :Data;
    mark @1 :Data;
  }
}

struct LogEntry {
  # Empty fields are left out of the line.
  union {
    unset @0 :Void;
    start @1 :Start;
    call @2 :Call;
    intent @3 :Intent;
    preScan @4 :PreScan;
    state @5 :State;
    end @6 :End;
    resume @7 :Start;     # First in a reopened log: the terms on which the session goes on.
    egress @8 :Egress;
    branch @9 :Branch;
    request @10 :Request;
    allow @11 :Data;      # The buyer has opened this host to a live run,
    publish @12 :UInt16;  # or published this port of it.
    exec @13 :Exec;
  }
  detail @14 :Data;       # Of `allow`, as of a call.

  struct Start {
    session @0 :Data;
    transport @1 :Data;
    mode @2 :Data;
    writable @3 :Bool;
    scope @4 :List(Data);
    exclude @5 :List(Data);
    allow @6 :List(Data);
    limits @7 :Limits;
    walls @8 :List(Data);
    undoes @9 :Data;      # In the log of an undo: the ID of the session that it undoes.
    sovguard @10 :Data;   # The remote scanner's address, if content is sent to one.
    strict @11 :Bool;
    run @12 :Run;         # Only for `jailbox run`.
    applies @13 :Data;    # In the log of an apply: the ID of the session that used the stage last,
    stage @14 :Data;      # and the stage's name.
  }

  struct Run {
    program @0 :Data;     # Without its arguments, which may hold a secret.
    workspace @1 :Data;
    shares @2 :List(Data);
    network @3 :List(Data);   # The mode, then each allowance.
    channels @4 :List(Data);  # By name; never a value.
    image @5 :Data;       # As the buyer named it, or the Dockerfile,
    imageDigest @6 :Data;  # and "sha256:HEX".
    accelerator @7 :Data;  # Of a VM: kvm or tcg.
  }

  struct Exec {
    # A further command in a run. It has one entry before it starts, and one when it has ended.
    number @0 :UInt32;
    program @1 :Data;     # Without its arguments, which may hold a secret.
    ended @2 :Bool;
    exitStatus @3 :Int16 = -1;  # If it ended by itself.
  }

  struct Egress {
    protocol @0 :Data;    # tcp, udp or dns
    host @1 :Data;        # The name that was asked for, or that led to the address.
    address @2 :Data;
    port @3 :UInt16;
    blockReason @4 :Data;  # The entry is `blocked` if this is given.
    count @5 :UInt64;     # How many attempts the entry stands for.
  }

  struct Request {
    method @0 :Data;      # Empty, like the path, for what was no request.
    host @1 :Data;
    port @2 :UInt16;
    path @3 :Data;        # Without its query.
    status @4 :UInt16;    # 0 if there was no answer.
    credential @5 :Data;  # The name of the one whose stand-in was swapped.
    blockReason @6 :Data;  # The proxy answered by itself.
  }

  struct Branch {
    repository @0 :Data;
    ref @1 :Data;
    from @2 :Data;
    to @3 :Data;
  }

  struct Limits {
    reads @0 :UInt64;
    writes @1 :UInt64;
    durationSeconds @2 :UInt64;
    fileSizeBytes @3 :UInt64;
    writtenBytes @4 :UInt64;
  }

  enum Operation {
    read @0;
    listDir @1;
    search @2;
    write @3;
  }

  struct Call {
    operation @0 :Operation;
    tool @1 :Data;
    path @2 :Data;
    kind @3 :Data;        # Of a change: write, move, delete or mkdir.
    from @4 :Data;
    contentHash @5 :Data;
    sizeBytes @6 :UInt64;  # Written to the log only beside a contentHash.
    approved @7 :Bool;
    blockReason @8 :Data;  # The entry is `blocked` if this is given.
    delivery @9 :Data;    # Of a change: the hash by which a call that comes twice is known.
    detail @10 :Data;     # More on the verdict, such as a secret's rule and line.
    score @11 :Float64;
    reasons @12 :List(Data);
    runsOnHost @13 :List(Data);  # The paths.
  }

  struct Intent {
    call @0 :Call;        # As it will be logged if the commit succeeds.
    oldHash @1 :Data;
    oldMode @2 :UInt16;
    existed @3 :Bool;     # Otherwise there is no old mode to log.
    tempName @4 :Data;
  }

  struct PreScan {
    directoryHash @0 :Data;
    files @1 :UInt64;
    hidden @2 :UInt64;
    withheld @3 :UInt64;
  }

  struct State {
    from @0 :Data;
    to @1 :Data;
    reason @2 :Data;
    limits @3 :Limits;    # Only if the buyer extended them; then `from` and `to` are the same.
  }

  struct End {
    outcome @0 :Data;
    reason @1 :Data;
    reads @2 :UInt64;
    writes @3 :UInt64;
    blocked @4 :UInt64;
    writtenBytes @5 :UInt64;
    exitStatus @6 :Int16 = -1;  # Of the command of `jailbox run`, if it ended by itself.
  }
}

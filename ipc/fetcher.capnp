# The fetcher reads the project for a worker under gVisor, where each system call is dear.
#
# The supervisor sets it up, and then hands its channel to the worker, which finds the lanes there.
# A lane is a socket, for one request at a time, and a window: memory that only the fetcher can
# write, and that holds the bytes of its last reply. No pattern or rule ever crosses, only paths.
@0xd3a1f0c27b6e4958;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ipc");

using import "action.capnp".NodeType;
using import "action.capnp".Ready;

enum Part {
  status @0;
  names @1;   # Of a folder: for each entry a byte for its NodeType, its name, and a NUL.
  bytes @2;   # Of a regular file.
}

struct ToFetcher {
  union {
    unset @0 :Void;
    setup @1 :Setup;  # From the supervisor: first, and once. -> ready, then each lane and window
    fetch @2 :Fetch;  # On a lane. -> fetched
    goOn @3 :Void;    # On a lane, for the next window of a lone item that is longer. -> filled
  }

  struct Setup {
    hostNetwork @0 :Data;  # As for the worker.
    maxMemory @1 :UInt64;
    maxTasks @2 :UInt64;
  }

  struct Fetch {
    part @0 :Part;
    limit @1 :UInt64;      # Of a larger file, only the first bytes are wanted.
    paths @2 :List(Data);  # In the project. No link is followed, on the way or at the end.
  }
}

struct FromFetcher {
  union {
    unset @0 :Void;
    ready @1 :Ready;
    lane @2 :Void;           # Its socket is attached.
    window @3 :Void;         # Its memory is attached.
    fetched @4 :List(Item);  # For the first path, and as many more as it pleases.
    filled @5 :Void;
  }

  struct Item {
    error @0 :Int32;    # An errno, or 0.
    type @1 :NodeType;
    size @2 :UInt64;
    version @3 :UInt64;
    partial @4 :Bool;   # The file is over the limit.
    length @5 :UInt64;  # Of its bytes, which follow those of the item before it in the window.
    mode @6 :UInt16;
    hasOtherNames @7 :Bool;
  }
}

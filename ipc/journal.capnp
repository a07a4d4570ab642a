# The undo journal, format 1: the line "jailbox changes 1", then these as frames. It is stored, so
# fields are only ever appended.
@0xcda763e6ae4af9ac;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ipc");

using import "worker.capnp".Change;

struct JournalEntry {
  union {
    unset @0 :Void;
    intent @1 :Change;    # On disk before the change begins.
    applied @2 :Bool;     # What became of the intent before. A crash or an I/O error leaves it out.
  }
}

# Between the supervisor and the broker. Descriptor 3 of the broker is a Unix socket, over which
# jailbox-netns sends it the packet socket: one byte, with the descriptor attached. If the run has
# a proxy, descriptor 4 leads to that.
@0x84e0043261f30b9f;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ipc");

using import "action.capnp".Ready;
using import "auditor.capnp".LogEntry;

struct ToBroker {
  union {
    unset @0 :Void;
    setup @1 :Setup;      # First, and once. -> ready, once the packet socket has come too
    finish @2 :Void;      # Last. -> the reports that it still holds, then finished
    allow @3 :Data;       # See EgressRules::grant(). -> allowed
  }

  struct Setup {
    # As the buyer typed them; policy/egress/rules.h reads them.
    network @0 :Data;
    allowHosts @1 :List(Data);
    allowNetworks @2 :List(Data);
    proxiedHosts @3 :List(Data);
    upstreamProxy @4 :Data;  # These two as policy/egress/ reads them. Empty if there is none.
    noProxy @5 :Data;
    makersHosts @6 :List(Data);  # See EgressRules::addMakers().
  }
}

struct FromBroker {
  union {
    unset @0 :Void;
    ready @1 :Ready;
    report @2 :Report;    # Unasked, at any time after ready.
    finished @3 :Void;    # The broker exits.
    allowed @4 :Void;
  }

  struct Report {
    # The first use of an allowed destination, or a refusal. Repeats of a refusal follow as further
    # reports, whose counts add up. The protocol is tcp, udp, dns, icmp or ip (any other). What a
    # flood leaves no room for is only counted, in reports without protocol, host and address.
    egress @0 :LogEntry.Egress;
    remedy @1 :Data;      # The flags that would allow it, such as "--allow-host a.example:443".
  }
}

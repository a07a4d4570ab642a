#pragma once

// What the page's questions mean. Each of these throws if a question has another shape.

#include <map>
#include <string>
#include <vector>

#include "ipc/control.capnp.h"
#include "supervisor/buyer/web/line.h"
#include "supervisor/changes/stage/choices.h"

namespace supervisor::web {

/// Whatever else the control socket takes, such as a command to run, the page cannot ask for.
void writeRequest(const Json& question, ipc::ToSession::Builder request);

/// The index of each listed difference. What a question says of any other mark is passed over.
using Marks = std::map<std::string, size_t>;

std::vector<size_t> markedIn(const Json& question, const Marks& marks);

std::vector<Tick> ticksIn(const Json& question, const Marks& marks);

/// See spareTheRest().
struct PartToDiscard {
  size_t index;
  std::vector<bool> goes;
  bool modeGoes;
};

std::vector<PartToDiscard> partsIn(const Json& question, const Marks& marks);

}  // namespace supervisor::web

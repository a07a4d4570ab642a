#include "auditor/tally.h"

#include <nlohmann/json.hpp>

#include "auditor/log_format.h"

namespace auditor {

Tally Tally::from(ipc::Tally::Reader fields) {
  return {fields.getFilesRead(), fields.getFilesWritten(), fields.getCommandsRun(),
          fields.getOperationsBlocked()};
}

void Tally::writeTo(ipc::Tally::Builder fields) const {
  fields.setFilesRead(filesRead);
  fields.setFilesWritten(filesWritten);
  fields.setCommandsRun(commandsRun);
  fields.setOperationsBlocked(operationsBlocked);
}

void Tally::countCall(std::string_view operation, bool blocked) {
  ++(blocked ? operationsBlocked : commandsRun);
  if (!blocked && operation == "read") ++filesRead;
  if (!blocked && operation == "write") ++filesWritten;
}

bool Tally::take(const Json& entry) {
  const std::string operation = textOf(entry, "operation");
  if (operation == kIntent || !entry.contains("blocked")) return false;
  countCall(operation, member(entry, "blocked") != false);
  return true;
}

}  // namespace auditor

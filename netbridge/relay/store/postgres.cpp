#include "netbridge/relay/store/postgres.h"

#include "ipc/bytes.h"
#include "netbridge/relay/connector/connector.h"
#include "netbridge/relay/store/postgres_text.h"

namespace netbridge::relay {

void Postgres::open() {
  ipc::Draft<ipc::ToConnector> request;
  request->setOpenDatabase();
  connector_.ask(request);
  prepareSchema();
}

void Postgres::close() {
  ipc::Draft<ipc::ToConnector> request;
  request->setCloseDatabase();
  connector_.ask(request);
}

Rows Postgres::execute(const Statement& statement, std::span<const Value> values) {
  ipc::Draft<ipc::ToConnector> request;
  auto run = request->initRun();
  run.setStatement(statement.number());
  auto list = run.initValues(ipc::count(values));
  for (unsigned i = 0; i < list.size(); ++i) {
    // Both list the types in one order.
    list[i].setType(static_cast<ipc::ToConnector::Type>(values[i].index()));
    list[i].setText(postgresText(values[i]));
  }
  while (true) {
    const ipc::Frame frame = connector_.ask(request);
    const auto reply = frame.as<ipc::FromConnector>();
    if (reply.isRows())
      return {reply.getRows().getColumns(), ipc::copy(reply.getRows().getCells())};
    if (isInTransaction()) throw Deadlock();
  }
}

void Postgres::insert(const Insertion& insertion, std::span<const Value> cells) {
  runWithArrays(insertion.ofArrays, insertion.width, cells);
}

void Postgres::runWithArrays(const Statement& statement, size_t width,
                             std::span<const Value> cells) {
  if (cells.empty()) return;
  std::vector<std::string> arrays(width);
  for (size_t i = 0; i < width; ++i) arrays[i] = postgresArray(cells.subspan(i), width);
  execute(statement, std::vector<Value>(arrays.begin(), arrays.end()));
}

const Statement& Postgres::beginning(bool writes) const {
  return writes ? "BEGIN"_sql : "BEGIN ISOLATION LEVEL REPEATABLE READ"_sql;
}

}  // namespace netbridge::relay

// The writers of each format.
#pragma once

#include "commands/common/output.h"

namespace backlog::cli {

using namespace commands;

// Takes the columns of `schema` that the format shows.
std::unique_ptr<SchemaWriter> open_projection(Format format, const rows::Schema& schema,
                                              const Shown& shown);

std::unique_ptr<RowWriter> open_aligned(std::vector<Column> columns);
void print_fields(std::span<const Column> columns, std::span<const Value> values);

// One array if `as_array`, and otherwise one object a line.
std::unique_ptr<RowWriter> open_json(const std::vector<Column>& columns, bool as_array);
std::unique_ptr<RowWriter> open_csv(std::vector<Column> columns);
// A row is the labels, and then the gauges.
std::unique_ptr<RowWriter> open_prometheus(Metrics metrics);

}  // namespace backlog::cli

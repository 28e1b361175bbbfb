// The writers behind rows.h.
#pragma once

#include "query-cli/output/rows.h"

namespace backlog::cli {

std::unique_ptr<RowWriter> open_table(std::vector<Column> columns);
void print_labelled(const std::vector<Field>& fields);

// One array if `as_array`, and otherwise one object a line.
std::unique_ptr<RowWriter> open_json(const std::vector<Column>& columns, bool as_array);
std::unique_ptr<RowWriter> open_csv(std::vector<Column> columns);

}  // namespace backlog::cli

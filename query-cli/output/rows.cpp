// Chooses the writer for a format.
#include "query-cli/output/rows.h"

#include <fmt/core.h>

#include "query-cli/output/formats.h"
#include "query-cli/output/streams.h"

namespace backlog::cli {

std::unique_ptr<RowWriter> open_rows(Format format, std::vector<Column> columns) {
    if (format == Format::table) {
        return open_table(std::move(columns));
    }
    if (format == Format::csv) {
        return open_csv(std::move(columns));
    }
    return open_json(columns, format == Format::json);
}

void print_summary(Format format, const std::vector<Field>& fields) {
    if (format == Format::table) {
        print_labelled(fields);
        return;
    }
    std::vector<Column> columns;
    std::vector<Value> values;
    for (const Field& field : fields) {
        columns.push_back(field.column);
        values.push_back(field.value);
    }
    const auto rows = open_rows(format, std::move(columns));
    rows->write(values);
    rows->finish();
}

void remark(Format format, std::string_view sentence) {
    if (format == Format::table) {
        start_paragraph();
        print_line(sentence);
    } else {
        notice(sentence);
    }
}

std::string counted(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace backlog::cli

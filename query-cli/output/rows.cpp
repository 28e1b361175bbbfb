// Chooses the writer for a format, and the columns that it shows.
#include "query-cli/output/rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "query-cli/output/formats.h"
#include "query-cli/output/streams.h"

namespace backlog::cli {

namespace {

std::unique_ptr<RowWriter> open_format(Format format, std::vector<Column> columns) {
    if (format == Format::table) {
        return open_table(std::move(columns));
    }
    if (format == Format::csv) {
        return open_csv(std::move(columns));
    }
    return open_json(columns, format == Format::json);
}

// Passes on only some of each row's values.
class Projection final : public RowWriter {
public:
    Projection(std::unique_ptr<RowWriter> rows, std::vector<size_t> kept)
        : rows_(std::move(rows)), kept_(std::move(kept)), values_(kept_.size()) {}

    void write(std::span<const Value> values) override {
        std::ranges::transform(kept_, values_.begin(), [&](size_t at) { return values[at]; });
        rows_->write(values_);
    }

    void finish() override { rows_->finish(); }

private:
    std::unique_ptr<RowWriter> rows_;
    std::vector<size_t> kept_;
    std::vector<Value> values_;
};

}  // namespace

std::unique_ptr<RowWriter> open_rows(Format format, const std::vector<Column>& columns) {
    const Shown hidden = format == Format::table ? Shown::in_machine_formats : Shown::in_tables;
    std::vector<Column> shown;
    std::vector<size_t> kept;
    for (size_t at = 0; at < columns.size(); ++at) {
        if (columns[at].shown != hidden) {
            shown.push_back(columns[at]);
            kept.push_back(at);
        }
    }
    auto rows = open_format(format, std::move(shown));
    if (kept.size() == columns.size()) {
        return rows;
    }
    return std::make_unique<Projection>(std::move(rows), std::move(kept));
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
    const auto rows = open_rows(format, columns);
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

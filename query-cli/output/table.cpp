// Aligned tables for people.
//
// Nothing is ever cut short: columns that a terminal has no room for go under their row, each on a
// labelled line. Rows are laid out a batch at a time, so memory is bounded and columns only widen.
// There is no colour, and no other escape sequence.
#include <unistd.h>

#include <algorithm>
#include <cassert>

#include "query-cli/output/formats.h"
#include "query-cli/output/streams.h"
#include "support/numbers.h"
#include "support/progress.h"
#include "support/text.h"

namespace backlog::cli {
namespace {

constexpr size_t batch_rows = 4096;
constexpr size_t gap_columns = 2;
// One long name should not push every other row's next column off the screen.
constexpr size_t padded_columns_max = 60;

std::string show(const Value& value, Type type) {
    switch (value.kind) {
    case Value::Kind::absent:
    case Value::Kind::null:
    case Value::Kind::numbers:
        return "-";
    case Value::Kind::flag:
        return value.number != 0 ? "yes" : "no";
    case Value::Kind::text:
        return support::printable(value.text);
    case Value::Kind::number:
    case Value::Kind::negative:
        break;
    }
    const std::string digits =
        type == Type::size ? support::human_size(value.number) : std::to_string(value.number);
    return value.kind == Value::Kind::negative ? "-" + digits : digits;
}

std::string label(const Column& column) {
    std::string text(column.field);
    std::ranges::replace(text, '_', ' ');
    return text;
}

class TableWriter final : public RowWriter {
public:
    explicit TableWriter(std::vector<Column> columns)
        : columns_(std::move(columns)), widths_(columns_.size()) {}

    void write(std::span<const Value> values) override {
        assert(values.size() == columns_.size());
        if (!started_ && cells_.empty()) {
            add_headings();
        }
        for (size_t at = 0; at < values.size(); ++at) {
            add_cell(at, show(values[at], columns_[at].type));
        }
        if (cells_.size() >= batch_rows * columns_.size()) {
            print_batch();
        }
    }

    void finish() override { print_batch(); }

private:
    struct Cell {
        std::string text;
        size_t columns;
    };

    void add_headings() {
        for (size_t at = 0; at < columns_.size(); ++at) {
            std::string heading = label(columns_[at]);
            for (char& letter : heading) {
                letter = static_cast<char>(std::toupper(letter));
            }
            add_cell(at, std::move(heading));
        }
    }

    void add_cell(size_t column, std::string text) {
        const size_t columns = support::display_columns(text);
        widths_[column] = std::max(widths_[column], std::min(columns, padded_columns_max));
        cells_.push_back({std::move(text), columns});
    }

    // How many columns go side by side: at least one.
    [[nodiscard]] size_t count_fitting() const {
        const size_t room = support::terminal_columns(STDOUT_FILENO);
        size_t count = 1;
        for (size_t used = widths_[0]; count < widths_.size(); ++count) {
            used += gap_columns + widths_[count];
            if (room != 0 && used > room) {
                break;
            }
        }
        return count;
    }

    void print_batch() {
        for (size_t first = 0; first < cells_.size(); first += columns_.size()) {
            const std::span row(cells_.data() + first, columns_.size());
            if (!started_) {
                start_paragraph();
                fitting_ = count_fitting();
            }
            print_side_by_side(row.first(fitting_));
            for (size_t at = fitting_; started_ && at < row.size(); ++at) {
                output_.append("    " + label(columns_[at]) + ": " + row[at].text + "\n");
            }
            started_ = true;
            output_.end_row();
        }
        cells_.clear();
    }

    void print_side_by_side(std::span<const Cell> row) {
        size_t owed = 0;  // Spaces, held back so that no line ends in them.
        for (size_t at = 0; at < row.size(); ++at) {
            const size_t padding = widths_[at] - std::min(widths_[at], row[at].columns);
            const bool right = columns_[at].type == Type::number || columns_[at].type == Type::size;
            output_.append(' ', owed + (right ? padding : 0));
            output_.append(row[at].text);
            owed = gap_columns + (right ? 0 : padding);
        }
        output_.append('\n');
    }

    Buffer& output_ = standard_output();
    std::vector<Column> columns_;
    std::vector<size_t> widths_;
    std::vector<Cell> cells_;  // The batch, row by row. The first begins with the headings.
    size_t fitting_ = 0;
    bool started_ = false;
};

}  // namespace

std::unique_ptr<RowWriter> open_aligned(std::vector<Column> columns) {
    return std::make_unique<TableWriter>(std::move(columns));
}

void print_fields(std::span<const Column> columns, std::span<const Value> values) {
    const auto is_there = [&](size_t at) { return values[at].kind != Value::Kind::absent; };
    size_t width = 0;
    for (size_t at = 0; at < columns.size(); ++at) {
        width = std::max(width, is_there(at) ? columns[at].field.size() : 0);
    }
    start_paragraph();
    for (size_t at = 0; at < columns.size(); ++at) {
        if (is_there(at)) {
            std::string line = label(columns[at]);
            line.resize(width + gap_columns, ' ');
            print_line(support::trim(line + show(values[at], columns[at].type)));
        }
    }
}

}  // namespace backlog::cli

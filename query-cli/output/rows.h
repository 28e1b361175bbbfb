// Rows of results, in each of the four formats.
//
// Commands pass raw bytes and plain numbers. Every format escapes them itself, so that no name
// reaches a terminal as control codes or a spreadsheet as a formula.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace backlog::cli {

enum class Format { table, json, jsonl, csv };

enum class Type {
    number,
    size,  // Bytes, which a table shows with a unit.
    flag,
    text,
    name,  // Bytes from a file system. Machine formats add FIELD_hex where text cannot hold them.
};

enum class Shown { always, in_tables, in_machine_formats };

struct Column {
    std::string_view field;  // A table's heading is this, with spaces for underscores.
    Type type = Type::number;
    Shown shown = Shown::always;
};

// One cell. It borrows its text.
struct Value {
    enum class Kind {
        absent,  // JSON leaves the field out.
        null,
        flag,
        number,
        negative,  // `number` is the magnitude.
        text,
    };

    Value() = default;
    Value(std::nullptr_t) : kind(Kind::null) {}
    Value(bool flag) : kind(Kind::flag), number(flag ? 1 : 0) {}
    template <std::unsigned_integral Number>
    Value(Number value) : kind(Kind::number), number(value) {}
    template <std::signed_integral Number>
    Value(Number value)
        : kind(value < 0 ? Kind::negative : Kind::number),
          number(value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value)) {}
    Value(std::string_view value) : kind(Kind::text), text(value) {}
    Value(const std::string& value) : kind(Kind::text), text(value) {}
    Value(const char* value)
        : kind(value != nullptr ? Kind::text : Kind::null), text(value != nullptr ? value : "") {}

    Kind kind = Kind::absent;
    uint64_t number = 0;
    std::string_view text;
};

class RowWriter {
public:
    virtual ~RowWriter() = default;

    // Takes a value for each column.
    virtual void write(std::span<const Value> values) = 0;
    void row(std::initializer_list<Value> values) { write({values.begin(), values.size()}); }

    // Call it once, also after no rows. Nothing is sure to be printed before.
    virtual void finish() = 0;
};

std::unique_ptr<RowWriter> open_rows(Format format, const std::vector<Column>& columns);

struct Field {
    Column column;
    Value value;
};

// Prints a result that is one row. A table gives each field a line.
void print_summary(Format format, const std::vector<Field>& fields);

// A sentence about the rows. It follows a table after a blank line; machine formats keep it out of
// the results, as a notice.
void remark(Format format, std::string_view sentence);

// "1 snapshot", "2 snapshots".
std::string counted(uint64_t count, std::string_view noun);

}  // namespace backlog::cli

// Where a command's rows and words go: to the program's streams, or to a cursor of the C API.
//
// Commands pass raw bytes and plain numbers. Whoever prints them escapes them. A command runs on
// one thread, which has one Output.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "commands/rows/schemas.h"

namespace backlog::commands {

using rows::Column;
using rows::Type;
using rows::Value;

inline Value unless_empty(const std::string& text) {
    return text.empty() ? Value(nullptr) : Value(text);
}

enum class Format { table, json, jsonl, csv, prometheus };

class RowWriter {
public:
    virtual ~RowWriter() = default;

    // Takes a value for each column.
    virtual void write(std::span<const Value> values) = 0;
    void row(std::initializer_list<Value> values) { write({values.begin(), values.size()}); }

    // Call it once, also after no rows. Nothing is sure to be printed before.
    virtual void finish() = 0;
};

struct Gauge {
    std::string_view field;
    std::string_view name;
    std::string_view help;
};

// How rows become Prometheus's samples. One that is not known is left out.
struct Metrics {
    std::string uuid;                      // The volume's, which labels all of them.
    std::vector<std::string_view> labels;  // Fields that together tell the rows apart.
    std::vector<Gauge> gauges;
};

struct Shown {
    // The fields that a table has, in its order. None means all.
    std::vector<std::string_view> in_table;
    // A last column that only a table has, for a name as people want to read it.
    std::string_view label;
    // The fields that no format has this time.
    std::vector<std::string_view> omitted;
    Metrics metrics;
};

// A RowWriter for all the columns of a schema.
class SchemaWriter {
public:
    virtual ~SchemaWriter() = default;

    virtual void write(std::span<const Value> values, const Value& label) = 0;
    virtual void finish() = 0;
};

class Output {
public:
    virtual ~Output() = default;

    virtual std::unique_ptr<SchemaWriter> open_rows(Format format, const rows::Schema& schema,
                                                    const Shown& shown) = 0;
    // `causes` are those of btrfs.h.
    virtual void notice(std::string_view message, uint32_t causes) = 0;
    virtual void remark(std::string_view sentence) = 0;
    // Each of these two throws BACKLOG_STOPPED once the command is cancelled.
    virtual void progress(std::string_view stage, uint64_t done, uint64_t total) = 0;
    virtual void stop_if_cancelled() = 0;
    // Hands over the rows so far, before a long wait.
    virtual void flush() = 0;
    // A whole file, in place of rows.
    virtual void document(std::string_view bytes) = 0;
};

// What Format::table takes besides. Only an output that has this may ask for that format.
class TextOutput : public Output {
public:
    virtual std::unique_ptr<RowWriter> open_table(std::vector<Column> columns) = 0;
    // Gives each field that is not absent a line.
    virtual void print_labelled(std::span<const Column> columns, std::span<const Value> values) = 0;
    virtual void print_line(std::string_view text) = 0;
    // A blank line, unless nothing has been printed.
    virtual void start_paragraph() = 0;
};

// Sets this thread's, which must outlast the command.
void use_output(Output& output);
Output& output();

// For a table that only people read. A heading is the column's field, with spaces for underscores.
std::unique_ptr<RowWriter> open_table(std::vector<Column> columns);
void print_line(std::string_view text);
void start_paragraph();

// Tells the user something that is no result.
void notice(std::string_view message);

void stop_if_cancelled();

// Borrows them, since a copy would cost as much as writing the row.
template <typename Row>
std::span<const Value> values_of(const Row& row) {
    static_assert(sizeof row == std::size(Row::columns) * sizeof(Value));
    return {reinterpret_cast<const Value*>(&row), std::size(Row::columns)};
}

template <typename Row>
class Rows {
public:
    explicit Rows(Format format, const Shown& shown = {})
        : writer_(output().open_rows(format, Row::schema, shown)) {}

    void write(const Row& row, const Value& label = {}) { writer_->write(values_of(row), label); }
    void finish() { writer_->finish(); }

private:
    std::unique_ptr<SchemaWriter> writer_;
};

void print_single(Format format, const rows::Schema& schema, std::span<const Value> values);

// Prints a result that is one row, without its absent fields. A table gives each field a line.
template <typename Row>
void print_single(Format format, const Row& row) {
    print_single(format, Row::schema, values_of(row));
}

// A sentence about the rows. It follows a table after a blank line; machine formats keep it out of
// the results.
void remark(Format format, std::string_view sentence);

// "1 snapshot", "2 snapshots".
std::string counted(uint64_t count, std::string_view noun);

}  // namespace backlog::commands

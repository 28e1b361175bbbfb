#include "commands/common/output.h"

#include <fmt/core.h>

#include <cassert>

namespace backlog::commands {
namespace {

thread_local Output* thread_output = nullptr;

TextOutput& text_output() {
    return dynamic_cast<TextOutput&>(output());
}

}  // namespace

void use_output(Output& output) {
    thread_output = &output;
}

Output& output() {
    assert(thread_output != nullptr);
    return *thread_output;
}

std::unique_ptr<RowWriter> open_table(std::vector<Column> columns) {
    return text_output().open_table(std::move(columns));
}

void print_line(std::string_view text) {
    text_output().print_line(text);
}

void start_paragraph() {
    text_output().start_paragraph();
}

void notice(std::string_view message) {
    output().notice(message, 0);
}

void stop_if_cancelled() {
    output().stop_if_cancelled();
}

void print_single(Format format, const rows::Schema& schema, std::span<const Value> values) {
    if (format == Format::table) {
        text_output().print_labelled(schema.columns, values);
        return;
    }
    Shown shown;
    for (size_t at = 0; at < values.size(); ++at) {
        if (values[at].kind == Value::Kind::absent) {
            shown.omitted.push_back(schema.columns[at].field);
        }
    }
    const auto writer = output().open_rows(format, schema, shown);
    writer->write(values, {});
    writer->finish();
}

void remark(Format format, std::string_view sentence) {
    if (format == Format::table) {
        start_paragraph();
        print_line(sentence);
    } else {
        output().remark(sentence);
    }
}

std::string counted(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace backlog::commands

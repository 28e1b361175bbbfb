// Binds commands.h. It knows no command: generate.py writes the methods from their descriptions.
#include <backlog/commands.h>

#include "binding.h"

#include <structmember.h>

namespace backlog::python {
namespace {

using Words = std::vector<std::pair<std::optional<std::string>, std::optional<std::string>>>;

std::vector<backlog_argument> arguments_of(const Words& words) {
    std::vector<backlog_argument> arguments;
    for (const auto& [name, value] : words) {
        arguments.push_back({name ? c_text(*name) : nullptr, value ? c_text(*value) : nullptr});
    }
    return arguments;
}

// The arguments outlive the call, since nothing may be freed in a thread that is being stopped.
template <typename... Arguments>
void call_back(const py::object& function, const Arguments&... arguments) {
    const py::tuple given = py::make_tuple(arguments...);
    PyObject* result = nullptr;
    with_the_gil_at_stake([&] { result = PyObject_CallObject(function.ptr(), given.ptr()); });
    if (!py::reinterpret_steal<py::object>(result)) {
        throw py::error_already_set();
    }
}

// Makes instances of a class of backlog.rows. There may be millions, so it fills their slots
// itself.
class RowMaker {
public:
    // A command whose first batch is small has few rows.
    explicit RowMaker(const backlog_rows& first)
        : schema_(*first.schema),
          type_(py::module_::import("backlog.rows").attr(schema_.name)),
          numbers_(first.count < 256 ? few_known : many_known),
          texts_(numbers_.size()) {
        for (const backlog_field& field : std::span(schema_.fields, schema_.field_count)) {
            const py::object slot = type_.attr(field.name);
            if (!Py_IS_TYPE(slot.ptr(), &PyMemberDescr_Type)) {
                throw py::type_error("the classes of backlog.rows have been changed");
            }
            columns_.push_back(
                {reinterpret_cast<PyMemberDescrObject*>(slot.ptr())->d_member->offset});
        }
    }

    [[nodiscard]] bool is_for(const backlog_schema* schema) const { return schema == &schema_; }

    py::list make(const backlog_rows& rows) {
        auto* type = reinterpret_cast<PyTypeObject*>(type_.ptr());
        py::list made(rows.count);
        const backlog_value* values = rows.values;
        for (size_t number = 0; number < rows.count; ++number, values += columns_.size()) {
            for (size_t at = 0; at < columns_.size(); ++at) {
                Column& column = columns_[at];
                if (number == 0 || values[at].kind != column.value.kind ||
                    values[at].as.number != column.value.as.number) {
                    column.object = object_of(values[at]);
                    column.value = values[at];
                }
            }
            // The collector does not track it, since numbers and text make no cycle.
            PyObject* row = PyObject_GC_New(PyObject, type);
            if (row == nullptr) {
                throw py::error_already_set();
            }
            for (const Column& column : columns_) {
                *reinterpret_cast<PyObject**>(reinterpret_cast<char*>(row) + column.offset) =
                    column.object.inc_ref().ptr();
            }
            PyList_SET_ITEM(made.ptr(), number, row);
        }
        return made;
    }

private:
    // Subvolumes' ids and paths come again and again, so each object is kept until another takes
    // its place.
    template <typename Key>
    using Known = std::vector<std::pair<Key, py::object>>;
    // Primes, since addresses are aligned.
    static constexpr size_t few_known = 509;
    static constexpr size_t many_known = 8191;

    // With what the last row had, which the next one often has too.
    struct Column {
        Py_ssize_t offset;
        backlog_value value;
        py::object object;
    };

    const py::object& int_of(uint64_t number) {
        auto& [key, object] = numbers_[number % numbers_.size()];
        if (!object || key != number) {
            object = py::int_(number);
            key = number;
        }
        return object;
    }

    const py::object& str_of(std::string_view bytes) {
        auto& [key, object] = texts_[std::hash<std::string_view>()(bytes) % texts_.size()];
        if (!object || key != bytes) {
            object = decoded(bytes);
            key = bytes;
        }
        return object;
    }

    py::tuple tuple_of(std::span<const uint64_t> numbers) {
        py::tuple made(numbers.size());
        for (size_t at = 0; at < numbers.size(); ++at) {
            PyTuple_SET_ITEM(made.ptr(), at, int_of(numbers[at]).inc_ref().ptr());
        }
        return made;
    }

    py::object object_of(const backlog_value& value) {
        switch (value.kind) {
        case BACKLOG_VALUE_FLAG:
            return py::bool_(value.as.number != 0);
        case BACKLOG_VALUE_NUMBER:
            return int_of(value.as.number);
        case BACKLOG_VALUE_NEGATIVE:
            return py::int_(value.as.negative);
        case BACKLOG_VALUE_TEXT:
            return str_of({value.as.text, value.length});
        case BACKLOG_VALUE_NUMBERS:
            return tuple_of({value.as.numbers, value.length});
        default:
            return py::none();
        }
    }

    const backlog_schema& schema_;
    py::object type_;
    std::vector<Column> columns_;
    Known<uint64_t> numbers_;
    Known<std::string> texts_;
};

class Session {
public:
    Session(const std::string& source, const Words& words) {
        const std::vector<backlog_argument> arguments = arguments_of(words);
        const char* path = c_text(source);
        backlog_session* opened = nullptr;
        const backlog_status status = without_gil([&] {
            return backlog_session_open(path, arguments.data(), arguments.size(), &opened);
        });
        raise_unless_ok(status, backlog_btrfs_causes());
        handle_.reset(opened);
    }

    [[nodiscard]] backlog_session* get() const {
        if (!handle_) {
            raise_unless_ok(backlog_error_set(BACKLOG_INVALID, "the volume is closed"));
        }
        return handle_.get();
    }

    void close() { handle_.reset(); }

private:
    std::unique_ptr<backlog_session, void (*)(backlog_session*)> handle_{nullptr,
                                                                         backlog_session_close};
};

// It serves one thread at a time.
class Cursor {
public:
    Cursor(const Session& session, const std::string& command, const Words& words, py::object hear,
           py::object progress)
        : hear_(std::move(hear)), progress_(std::move(progress)) {
        const std::vector<backlog_argument> arguments = arguments_of(words);
        const backlog_listener listener{.size = sizeof listener,
                                        .notice = relay<false>,
                                        .remark = relay<true>,
                                        .progress = relay_progress,
                                        .context = this};
        raise_unless_ok(backlog_session_run(session.get(), c_text(command), arguments.data(),
                                            arguments.size(), &listener, &handle_));
    }
    Cursor(const Cursor&) = delete;
    ~Cursor() { close(); }

    // None at the end.
    py::object next() {
        backlog_rows* rows = nullptr;
        const backlog_status status =
            without_gil([&] { return backlog_cursor_next(handle_, &rows); });
        const std::unique_ptr<backlog_rows, void (*)(backlog_rows*)> owned(rows, backlog_rows_free);
        reentry_.rethrow();
        raise_unless_ok(status, backlog_btrfs_causes());
        if (rows == nullptr) {
            negative = backlog_cursor_is_negative(handle_) != 0;
            return py::none();
        }
        if (!maker_ || !maker_->is_for(rows->schema)) {
            maker_.emplace(*rows);
        }
        return maker_->make(*rows);
    }

    void close() noexcept {
        if (backlog_cursor* handle = std::exchange(handle_, nullptr)) {
            without_gil([&] {
                backlog_cursor_close(handle);
                return BACKLOG_OK;
            });
        }
    }

    std::optional<bool> negative;

private:
    template <bool is_remark>
    static void relay(void* context, const char* message) {
        auto& self = *static_cast<Cursor*>(context);
        if (self.reentry_.run([&] { call_back(self.hear_, decoded(message), is_remark); }) != 0) {
            backlog_cursor_cancel(self.handle_);
        }
    }

    static int relay_progress(void* context, const char* stage, uint64_t done, uint64_t total) {
        auto& self = *static_cast<Cursor*>(context);
        return self.reentry_.run([&] {
            if (!self.progress_.is_none()) {
                call_back(self.progress_, stage, done, total);
            }
        });
    }

    py::object hear_;
    py::object progress_;
    Reentry reentry_;
    std::optional<RowMaker> maker_;
    backlog_cursor* handle_ = nullptr;
};

// As nested tuples, in the order of the structs' members.
py::tuple described(const backlog_command& command) {
    py::list parameters;
    for (const backlog_parameter& each : std::span(command.parameters, command.parameter_count)) {
        parameters.append(py::make_tuple(each.name, each.value, each.help, each.repeats != 0));
    }
    py::list forms;
    for (const auto& [parameter, schema, reserved] : std::span(command.forms, command.form_count)) {
        py::list fields;
        for (const backlog_field& field : std::span(schema->fields, schema->field_count)) {
            fields.append(py::make_tuple(field.name, field.type, field.optional != 0));
        }
        forms.append(py::make_tuple(parameter, schema->name, fields));
    }
    return py::make_tuple(command.name, command.operands, command.summary, command.description,
                          parameters, forms);
}

}  // namespace

void bind_commands(py::module_& module) {
    py::class_<Session>(module, "Session")
        .def(py::init<const std::string&, const Words&>())
        .def("close", &Session::close);
    py::class_<Cursor>(module, "Cursor")
        .def(py::init<const Session&, const std::string&, const Words&, py::object, py::object>())
        .def("next", &Cursor::next)
        .def("close", &Cursor::close)
        .def_readonly("negative", &Cursor::negative);
    module.def("describe", [] {
        py::list all;
        const backlog_command* command = backlog_describe_session();
        for (size_t number = 0; command != nullptr; command = backlog_describe_command(number++)) {
            all.append(described(*command));
        }
        return all;
    });
}

}  // namespace backlog::python

// What the parts of the module backlog._native share. It uses only the stable headers.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <backlog/backlog.hpp>

namespace backlog::python {

namespace py = pybind11;

// As os.fsdecode() does, so that no byte is lost.
py::object decoded(std::string_view bytes);

// Refuses a zero byte, at which C would stop reading.
const char* c_text(const std::string& bytes);

// Raises the subclass of backlog.Error for a status, with this thread's message.
void raise_unless_ok(backlog_status status, uint32_t causes = 0);

// Runs Python code from a callback of the library, and keeps its exception for afterwards.
class Reentry {
public:
    // Returns 1 once anything has been raised.
    template <typename Work>
    int run(Work&& work) {
        const py::gil_scoped_acquire held;
        try {
            if (!raised_ && PyErr_CheckSignals() != 0) {
                throw py::error_already_set();
            }
            if (!raised_) {
                work();
            }
        } catch (const std::exception&) {
            raised_ = std::current_exception();
        }
        return raised_ ? 1 : 0;
    }

    void rethrow() {
        if (raised_) {
            std::rethrow_exception(std::exchange(raised_, nullptr));
        }
    }

private:
    std::exception_ptr raised_;
};

void bind_commands(py::module_& module);
void bind_index(py::module_& module);

}  // namespace backlog::python

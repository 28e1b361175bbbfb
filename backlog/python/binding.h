// What the parts of the module backlog._native share. It uses only the stable headers.
#pragma once

#include <cxxabi.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <unistd.h>
#include <backlog/backlog.hpp>

namespace backlog::python {

namespace py = pybind11;

// As os.fsdecode() does, so that no byte is lost.
py::object decoded(std::string_view bytes);

// Refuses a zero byte, at which C would stop reading.
const char* c_text(const std::string& bytes);

// Raises the subclass of backlog.Error for a status, with this thread's message.
void raise_unless_ok(backlog_status status, uint32_t causes = 0);

// An interpreter that is ending stops each daemon thread that takes the GIL, by unwinding it. That
// would abort in the library's frames, so the thread waits here for the process to end.
template <typename Work>
void with_the_gil_at_stake(Work&& work) noexcept {
    try {
        work();
    } catch (const abi::__forced_unwind&) {
        for (;;) {
            ::pause();
        }
    }
}

// `call` must not throw.
template <typename Call>
backlog_status without_gil(Call&& call) {
    PyThreadState* const state = PyEval_SaveThread();
    const backlog_status status = call();
    with_the_gil_at_stake([&] { PyEval_RestoreThread(state); });
    return status;
}

// Runs Python code from a callback of the library, and keeps its exception for afterwards.
class Reentry {
public:
    // Returns 1 once anything has been raised.
    template <typename Work>
    int run(Work&& work) {
        with_the_gil_at_stake([&] {
            const PyGILState_STATE before = PyGILState_Ensure();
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
            PyGILState_Release(before);
        });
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

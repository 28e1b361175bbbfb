#include "binding.h"

namespace backlog::python {

py::object decoded(std::string_view bytes) {
    PyObject* text = PyUnicode_DecodeFSDefaultAndSize(bytes.data(), std::ssize(bytes));
    return text != nullptr ? py::reinterpret_steal<py::object>(text)
                           : throw py::error_already_set();
}

const char* c_text(const std::string& bytes) {
    if (bytes.find('\0') != std::string::npos) {
        raise_unless_ok(backlog_error_set(BACKLOG_INVALID, "an argument has a zero byte in it"));
    }
    return bytes.c_str();
}

void raise_unless_ok(backlog_status status, uint32_t causes) {
    if (status != BACKLOG_OK) {
        const py::object message = decoded(backlog_error_message());
        const py::object error = py::module_::import("backlog._errors")
                                     .attr("error_of")(static_cast<int>(status), message, causes);
        PyErr_SetObject(py::type::of(error).ptr(), error.ptr());
        throw py::error_already_set();
    }
}

}  // namespace backlog::python

PYBIND11_MODULE(_native, module) {
    module.attr("release") = backlog_release();
    backlog::python::bind_commands(module);
    backlog::python::bind_index(module);
}

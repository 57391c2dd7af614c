#include "topics.hpp"

namespace gmmfast::bindings {

void register_mixture_stream(py::module_&) {}

}  // namespace gmmfast::bindings

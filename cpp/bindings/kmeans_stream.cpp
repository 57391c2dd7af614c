#include "topics.hpp"

namespace gmmfast::bindings {

void register_kmeans_stream(py::module_&) {}

}  // namespace gmmfast::bindings

// Built once for each instruction set, as GMMFAST_MODULE. The modules keep no state and register
// no classes, so several can be loaded side by side.
#include "topics.hpp"

namespace py = pybind11;

PYBIND11_MODULE(GMMFAST_MODULE, module) {
  module.def("compacted", gmmfast::bindings::compacted);
  module.def("configuration", [] {
    const gmmfast::Configuration configuration = gmmfast::configuration();
    return py::dict(py::arg("instruction_set") = configuration.instruction_set,
                    py::arg("openmp") = configuration.openmp_runtime,
                    py::arg("threads") = configuration.default_threads,
                    py::arg("eigen") = configuration.eigen_version,
                    py::arg("compiler") = configuration.compiler);
  });
  gmmfast::bindings::register_parameters(module);
  gmmfast::bindings::register_mixture(module);
  gmmfast::bindings::register_mixture_stream(module);
  gmmfast::bindings::register_kmeans_stream(module);
  gmmfast::bindings::register_gaussian_mixture(module);
  gmmfast::bindings::register_kmeans(module);
  gmmfast::bindings::register_batch_fit(module);
  gmmfast::bindings::register_batch_apply(module);
  gmmfast::bindings::register_bayesian_ridge(module);
  gmmfast::bindings::register_general_em(module);
}

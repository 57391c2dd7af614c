// A module of its own, built for the baseline: no wider code may be loaded before this has run.
#include <pybind11/pybind11.h>

#include "gmmfast/processor.hpp"

PYBIND11_MODULE(_processor, module) {
  module.def("instruction_sets", [] {
    pybind11::list names;
    for (const char* name : gmmfast::supported_instruction_sets()) names.append(name);
    return names;
  });
}

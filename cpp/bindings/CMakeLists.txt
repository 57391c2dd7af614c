find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

function(add_extension name)
  pybind11_add_module(${name} NO_EXTRAS ${ARGN})
  target_include_directories(${name} PRIVATE ../include)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Standard-library templates ignore hidden visibility, and must not leak between the builds.
    target_link_options(${name} PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  endif()
  install(TARGETS ${name} DESTINATION gmmfast)
endfunction()

add_extension(_processor processor.cpp)

foreach(isa IN LISTS GMMFAST_INSTRUCTION_SETS)
  add_extension(_core_${isa}
    batch_apply.cpp
    batch_fit.cpp
    batch_rows.cpp
    mixture_stream.cpp
    kmeans_stream.cpp
    bayesian_ridge.cpp
    conversions.cpp
    gaussian_mixture.cpp
    general_em.cpp
    kmeans.cpp
    mixture.cpp
    module.cpp
    parameters.cpp
  )
  target_compile_definitions(_core_${isa} PRIVATE GMMFAST_MODULE=_core_${isa})
  target_link_libraries(_core_${isa} PRIVATE gmmfast_${isa})
  target_precompile_headers(_core_${isa} PRIVATE <pybind11/numpy.h>)
endforeach()

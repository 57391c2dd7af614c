cmake_minimum_required(VERSION 3.24)
project(gmmfast LANGUAGES CXX)

option(GMMFAST_PYTHON "Build the Python extension modules, not the benchmark harness" OFF)
option(GMMFAST_OPENMP "Use threads" ON)
option(GMMFAST_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# A wheel holds every build of the core. Without Python, one for this machine is enough.
if(DEFINED GMMFAST_INSTRUCTION_SETS)
  # As the user says.
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(GMMFAST_INSTRUCTION_SETS baseline)
elseif(GMMFAST_PYTHON)
  set(GMMFAST_INSTRUCTION_SETS baseline avx2 avx512)
else()
  try_run(ran compiled "${CMAKE_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/cpp/widest_instruction_set.cpp"
    CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}/cpp/include" CXX_STANDARD 20
    RUN_OUTPUT_VARIABLE widest)
  set(GMMFAST_INSTRUCTION_SETS ${widest})
endif()

# cpp/include/gmmfast/processor.hpp checks for these same features.
set(flags_baseline "")
set(flags_avx2 -mavx2 -mfma -mbmi -mbmi2)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${GMMFAST_WERROR})
# Vector types as template arguments lose an attribute that we do not need, and GCC mistakes the
# deliberately undefined operands in its own AVX-512 intrinsics for bugs.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-ignored-attributes
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")

if(GMMFAST_OPENMP)
  find_package(OpenMP REQUIRED)
endif()

add_subdirectory(cpp)
if(GMMFAST_PYTHON)
  add_subdirectory(cpp/bindings)
else()
  add_subdirectory(bench/cpp)
  add_subdirectory(tests/cpp)
endif()

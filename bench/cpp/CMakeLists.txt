find_package(Threads REQUIRED)
list(GET GMMFAST_INSTRUCTION_SETS -1 isa)

add_executable(gmmfast_bench main.cpp options.cpp peak.cpp workloads.cpp)
target_link_libraries(gmmfast_bench PRIVATE gmmfast_${isa} Threads::Threads)
target_include_directories(gmmfast_bench SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/cpp/third_party/eigen)
set_target_properties(gmmfast_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
# The peak is measured with the kernels' own SIMD type. The rest uses only the public API.
set_source_files_properties(peak.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/cpp/src)

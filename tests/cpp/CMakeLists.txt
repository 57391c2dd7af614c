list(GET GMMFAST_INSTRUCTION_SETS -1 isa)

add_executable(gmmfast_checks checks.cpp)
target_link_libraries(gmmfast_checks PRIVATE gmmfast_${isa})
set_target_properties(gmmfast_checks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

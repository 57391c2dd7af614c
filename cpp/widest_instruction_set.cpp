// Run by CMake to choose the instruction set of a build without Python.
#include <cstdio>

#include "gmmfast/processor.hpp"

int main() { return std::fputs(gmmfast::supported_instruction_sets().back(), stdout) < 0 ? 1 : 0; }

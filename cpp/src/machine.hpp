// What the operating system allows this process.
#pragma once

#include <string_view>

namespace gmmfast {

/// The container's CPU quota in whole cores, or the largest int if there is none.
int cpu_quota();

/// Throws std::bad_alloc, naming `purpose`, if this much cannot fit in physical memory. Without
/// the check, an overcommitted allocation would succeed and the process be killed later.
void require_memory(double bytes, std::string_view purpose);

}  // namespace gmmfast

#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace gmmfast {

template <class... Parts>
std::string sentence(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Refuses bad input. Messages use the argument names that Python users see.
template <class... Parts>
[[noreturn]] void reject(const Parts&... parts) {
  throw std::invalid_argument(sentence(parts...));
}

}  // namespace gmmfast

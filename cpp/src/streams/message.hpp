// Writing and reading the questions and answers of a stream.
#pragma once

#include <type_traits>

#include "errors.hpp"
#include "gmmfast/streams.hpp"

namespace gmmfast {

/// Each part is a number, an enumerator, or an array, which goes with its length in front.
template <class... Parts>
Message compose(const Parts&... parts) {
  Message message;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_scalar_v<Part>) {
      message.push_back(static_cast<double>(part));
    } else {
      message.push_back(static_cast<double>(part.size()));
      message.insert(message.end(), part.begin(), part.end());
    }
  };
  (append(parts), ...);
  return message;
}

inline void require_well_formed(bool condition) {
  if (!condition) reject("A message is malformed. Do all workers run the same version of gmmfast?");
}

/// Gives back the parts of a message, in order.
class MessageReader {
 public:
  explicit MessageReader(MessageView message) : rest_(message) {}

  double number() { return take(1)[0]; }

  template <class T = Index>
  T whole() {
    const double value = number();
    require_well_formed(value >= 0 && value < 0x1p53);
    return static_cast<T>(static_cast<Index>(value));
  }

  MessageView array() { return take(whole()); }

  std::vector<double> copy() {
    const MessageView values = array();
    return {values.begin(), values.end()};
  }

 private:
  MessageView take(Index count) {
    require_well_formed(count <= std::ssize(rest_));
    const MessageView taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  MessageView rest_;
};

}  // namespace gmmfast

#include "options.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace gmmfast::bench {
namespace {

[[noreturn]] void refuse(const std::string& option, const std::string& value) {
  throw std::invalid_argument("bad value '" + value + "' for " + option);
}

std::string one_of(const std::string& option, const std::string& value,
                   const std::vector<std::string>& choices) {
  if (std::ranges::find(choices, value) == choices.end()) refuse(option, value);
  return value;
}

int positive(const std::string& option, const std::string& value) {
  std::istringstream text(value);
  int number = 0;
  if (!(text >> number) || !text.eof() || number < 1) refuse(option, value);
  return number;
}

Shape shape(const std::string& option, const std::string& value) {
  std::istringstream text(value);
  std::vector<Index> sizes;
  for (std::string part; std::getline(text, part, ',');) sizes.push_back(positive(option, part));
  if (sizes.size() != 3 || sizes[2] > sizes[0]) refuse(option, value);
  return {sizes[0], sizes[1], sizes[2]};
}

}  // namespace

Options parse_options(std::span<char*> arguments) {
  Options options;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string option = *next++;
    const auto value = [&]() -> std::string {
      if (next == arguments.end()) throw std::invalid_argument(option + " needs a value");
      return *next++;
    };
    if (option == "--model") {
      options.model = one_of(option, value(), {"mixture", "kmeans", "regression"});
    } else if (option == "--shape") {
      options.shapes.push_back(shape(option, value()));
    } else if (option == "--covariance") {
      options.covariance = one_of(option, value(), {"full", "tied", "diag", "spherical"});
    } else if (option == "--precision") {
      options.precision = one_of(option, value(), {"float64", "float32"});
    } else if (option == "--threads") {
      options.threads = positive(option, value());
    } else if (option == "--iterations") {
      options.iterations = positive(option, value());
    } else if (option == "--repeats") {
      options.repeats = positive(option, value());
    } else if (option == "--batch") {
      options.batch = positive(option, value());
    } else if (option == "--json") {
      options.json = true;
    } else if (option == "--help") {
      options.help = true;
    } else {
      throw std::invalid_argument("unknown option " + option);
    }
  }
  if (options.batch > 0 && options.model == "regression") refuse("--batch", options.model);
  if (options.shapes.empty() && options.batch > 0)
    options.shapes = {{200, 1, 2}, {500, 2, 3}, {2000, 4, 5}};
  if (options.shapes.empty()) {
    options.shapes = {{1'000'000, 1, 8}, {1'000'000, 2, 8}, {300'000, 8, 16},
                      {100'000, 16, 32}, {50'000, 64, 16},  {20'000, 256, 8}};
  }
  return options;
}

}  // namespace gmmfast::bench

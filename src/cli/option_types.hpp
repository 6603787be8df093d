// The kinds of value that options take.
#pragma once

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <charconv>
#include <cmath>
#include <vector>

#include "cli/failure.hpp"

namespace rankfold::cli {

template <class Enum, class Target>
void add_choice(CLI::App& app, const std::string& name, Target& target,
                const std::vector<std::pair<std::string, Enum>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto choose = [name, names, choices, &target](const std::string& given) {
    const auto found = std::ranges::find(names, given);
    if (found == names.end()) {
      throw bad_usage(fmt::format("{} must be one of {}, not \"{}\"", name, fmt::join(names, ", "), given));
    }
    target = choices[found - names.begin()].second;
  };
  app.add_option_function<std::string>(name, choose, help)
      ->type_name(fmt::format("{}", fmt::join(names, "|")));
}

/// In decimal only: CLI11 would read 010 as eight.
template <class Integer>
Integer parse_integer(const std::string& name, const std::string& given, Integer lowest) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(given.data(), given.data() + given.size(), value);
  if (error != std::errc() || end != given.data() + given.size() || value < lowest) {
    throw bad_usage(fmt::format("{} must be a whole number from {} up, not \"{}\"", name, lowest, given));
  }
  return value;
}

template <class Integer = std::int64_t, class Target>
CLI::Option* add_integer(CLI::App& app, const std::string& name, Target& target,
                         std::type_identity_t<Integer> lowest, const std::string& help) {
  const auto parse = [name, lowest, &target](const std::string& given) {
    target = parse_integer(name, given, lowest);
  };
  return app.add_option_function<std::string>(name, parse, help)->type_name("N");
}

/// "LOW:HIGH", or one number for both.
template <class Target>
CLI::Option* add_range(CLI::App& app, const std::string& name, Target& target, const std::string& help) {
  const auto parse = [name, &target](const std::string& given) {
    const std::size_t colon = given.find(':');
    target = std::pair(parse_integer("each end of " + name, given.substr(0, colon), 1),
                       parse_integer("each end of " + name, given.substr(colon + 1), 1));
  };
  return app.add_option_function<std::string>(name, parse, help)->type_name("LOW:HIGH");
}

/// The number at the start of the text, and the rest.
inline std::pair<double, std::string_view> leading_number(std::string_view text) {
  double value = NAN;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  return {value, text.substr(end - text.data())};
}

/// Such as 512M or 1.5GiB, in powers of 1024.
inline std::int64_t parse_size(const std::string& name, const std::string& given) {
  const std::string text = CLI::detail::to_lower(given);
  const auto [number, unit] = leading_number(text);
  const std::size_t power =
      unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit.front());
  const double bytes = std::ldexp(number, 10 * static_cast<int>(power + 1));
  if (power == std::string_view::npos ||
      !(unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib") ||
      !(bytes >= 1 && bytes < 0x1p60)) {
    throw bad_usage(fmt::format("{} must be a size such as 512M or 8G, not \"{}\"", name, given));
  }
  return static_cast<std::int64_t>(bytes);
}

/// A whole number counts documents, and any other is a share of them.
inline std::pair<double, std::int32_t> parse_document_limit(const std::string& name,
                                                            const std::string& given) {
  const auto [number, rest] = leading_number(given);
  const bool is_share = given.find_first_not_of("0123456789") != std::string::npos;
  if (!rest.empty() || !(number >= 0) || (is_share && number > 1)) {
    throw bad_usage(
        fmt::format("{} must be a count such as 5 or a fraction such as 0.5, not \"{}\"", name, given));
  }
  return {number, is_share ? 1 : 0};
}

}  // namespace rankfold::cli

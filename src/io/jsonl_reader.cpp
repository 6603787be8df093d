#include "io/jsonl_reader.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include "base/parallel.hpp"

namespace rankfold {
namespace {

static_assert(FileBytes::kPadding >= simdjson::SIMDJSON_PADDING);

std::string cause_of(simdjson::error_code error, std::string_view line) {
  if (error == simdjson::STRING_ERROR)
    return "a string has a bad escape, such as half of a surrogate pair (\\ud83d alone)";
  if (error == simdjson::NUMBER_ERROR)
    return "a number is malformed or beyond 64 bits; put a long id in quotes";
  if (line.find(": NaN") != std::string_view::npos || line.find(":NaN") != std::string_view::npos)
    return "JSON has no NaN; write null instead";
  return fmt::format("not one whole JSON object ({})", simdjson::error_message(error));
}

class RecordParser {
 public:
  RecordParser(const std::string& name, const ReadOptions& options)
      : name_(name),
        text_field_(options.text_field.empty() ? "text" : options.text_field),
        id_field_(options.id_field.empty() ? "id" : options.id_field),
        id_is_required_(!options.id_field.empty()) {}

  void parse(std::span<char> line, Index number, Corpus& corpus) {
    number_ = number;
    simdjson::dom::element root;
    if (const simdjson::error_code error = parser_.parse(line.data(), line.size(), false).get(root)) {
      fail(cause_of(error, {line.data(), line.size()}));
    }
    simdjson::dom::object record;
    if (root.get(record) != simdjson::SUCCESS) fail("JSON Lines needs an object, in braces, on each line");
    // The parser holds its own copy by now, and escapes never make a string longer.
    const std::string_view text = text_of(record);
    std::ranges::copy(text, line.begin());
    corpus.texts.emplace_back(line.data(), text.size());
    corpus.ids.push_back(id_of(record));
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(ErrorKind::invalid_input, fmt::format("{}, line {}: {}", name_, number_, cause));
  }

  [[noreturn]] void fail_for_field(simdjson::dom::object record, const std::string& field,
                                   const char* option) const {
    std::vector<std::string> fields;
    for (const auto& member : record) fields.push_back(fmt::format("\"{:.40}\"", member.key));
    fields.resize(std::min<std::size_t>(fields.size(), 20));
    fail(fmt::format("no field \"{}\" among [{}]; choose one with {}", field, fmt::join(fields, ", "),
                     option));
  }

  [[nodiscard]] std::string_view text_of(simdjson::dom::object record) const {
    simdjson::dom::element field;
    if (record[text_field_].get(field) != simdjson::SUCCESS)
      fail_for_field(record, text_field_, "--text-field");
    std::string_view text;
    if (!field.is_null() && field.get(text) != simdjson::SUCCESS) {
      fail(fmt::format("the field \"{}\" must be a string or null", text_field_));
    }
    return text;
  }

  [[nodiscard]] std::string id_of(simdjson::dom::object record) const {
    simdjson::dom::element field;
    const bool present = record[id_field_].get(field) == simdjson::SUCCESS;
    if (!present && id_is_required_) fail_for_field(record, id_field_, "--id-field");
    if (!present || field.is_null()) return std::to_string(number_);
    std::string_view id;
    return field.get(id) == simdjson::SUCCESS ? std::string(id) : simdjson::minify(field);
  }

  const std::string& name_;
  std::string text_field_;
  std::string id_field_;
  bool id_is_required_;
  simdjson::dom::parser parser_;
  Index number_ = 0;
};

}  // namespace

Corpus parse_json_lines(FileBytes& file, const std::vector<std::string_view>& lines, const std::string& name,
                        const ReadOptions& options) {
  std::vector<Index> starts;
  starts.reserve(lines.size() + 1);
  for (const std::string_view line : lines) starts.push_back(line.data() - file.data());
  starts.push_back(std::ssize(file.view()));

  const Index tasks = task_count(starts.back(), Index{1} << 18);
  std::vector<Corpus> parts(tasks);
  parallel_for(tasks, [&](Index task) {
    RecordParser parser(name, options);
    Corpus part;
    const Range share = weighted_share(starts, 1, task, tasks);
    for (Index i = share.begin; i < share.end; ++i) {
      if (lines[i].find_first_not_of(" \t") == std::string_view::npos) continue;
      parser.parse({file.data() + starts[i], lines[i].size()}, i + 1, part);
    }
    parts[task] = std::move(part);
  });

  Corpus corpus;
  for (const Corpus& part : parts) {
    corpus.texts.insert(corpus.texts.end(), part.texts.begin(), part.texts.end());
    corpus.ids.append(part.ids);
  }
  return corpus;
}

}  // namespace rankfold

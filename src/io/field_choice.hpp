// Which column of a table, or field of a JSON record, holds the text, the id and the group.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/corpus_reader.hpp"

namespace rankfold {

/// What the first records have in a field. Dates and the like are numbers, and `words` are single ones.
enum class Content { nothing, numbers, words, phrases };

Content content_of(std::string_view value);

struct Field {
  std::string name;
  Content content = Content::nothing;
};

/// How surely a name is that of the text.
enum class NameMatch { none, last_word, usual, exact };

/// `wanted` is --text-field, or empty.
NameMatch match_text_name(std::string_view name, const std::string& wanted);

/// The name without its letter case, and without spaces of any kind at its ends.
std::string fold_name(std::string_view name);

struct FieldChoice {
  Index text = 0;
  std::optional<Index> id;
  std::optional<Index> group;
};

/// `noun` is "column" or "field". Errors name that line of the file `name`, and list the fields.
FieldChoice choose_fields(const std::vector<Field>& fields, const ReadOptions& options, const char* noun,
                          const std::string& name, Index line);

/// Such as ["id", "body"].
std::string list_fields(const std::vector<Field>& fields);

}  // namespace rankfold

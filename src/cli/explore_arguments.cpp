#include "cli/explore_arguments.hpp"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/option_types.hpp"

namespace rankfold::cli {
namespace {

void add_model(CLI::App& app, Arguments& arguments) {
  app.add_option("MODEL", arguments.model, "From svd or nmf with -o")->required()->type_name("");
}

CLI::Option* add_corpus(CLI::App& app, Arguments& arguments, const char* help) {
  CLI::Option* corpus = app.add_option("--corpus", arguments.input, help)->type_name("INPUT");
  const std::size_t earlier = app.get_options().size();
  add_read_options(app, arguments);
  const std::vector<CLI::Option*> all = app.get_options();
  for (CLI::Option* option : std::span(all).subspan(earlier)) option->needs(corpus);
  return corpus;
}

void add_topics(CLI::App& app, Arguments& arguments) {
  add_model(app, arguments);
  add_integer(app, "--top", arguments.top, 1, "Terms to show for each topic (default: 10)");
  add_integer(app, "--documents", arguments.top_documents, 0,
              "Documents to show for each topic (default: 3)");
  add_corpus(app, arguments, "What the model was fitted on, if it was saved without its coherence");
}

void add_report(CLI::App& app, Arguments& arguments) {
  add_model(app, arguments);
  app.add_option("-o,--output", arguments.page, "Where to write")->required()->type_name("REPORT.html");
  add_report_options(app, arguments,
                     add_corpus(app, arguments, "What the model was fitted on, to quote its documents"));
}

void add_similar(CLI::App& app, Arguments& arguments) {
  add_model(app, arguments);
  app.add_option("QUERY", arguments.query, "Find the documents nearest to this text")->type_name("");
  app.add_option("--document", arguments.document, "Or those nearest to this document")->type_name("ID");
  CLI::Option* term =
      app.add_option("--term", arguments.term, "Or the terms nearest to this one")->type_name("TERM");
  add_integer(app, "--among", arguments.among, 0,
              "Search this many of the strongest terms, or 0 for all (default: 5000)")
      ->needs(term);
  add_integer(app, "--top", arguments.top, 1, "How many to find (default: 10)");
}

void add_choose_k(CLI::App& app, Arguments& arguments) {
  add_range(app, "--range", arguments.range,
            "The values of k to try (default: 2:30, or what the corpus allows)");
  app.add_option("--plot", arguments.page, "Draw the scores")->type_name("PLOT.html");
  add_training_options(app, arguments);
  add_device_option(app, arguments);
  add_integer<std::uint64_t>(app, "--seed", arguments.seed, 0, "Seeds the split into halves (default: 0)");
}

}  // namespace

void add_explore_commands(CLI::App& app, Arguments& arguments) {
  add_topics(
      add_command(app, arguments, Command::topics, "topics", "Show a model's topics, and how good they are"),
      arguments);
  add_report(add_command(app, arguments, Command::report, "report", "Write a report to read in a browser"),
             arguments);
  add_similar(add_command(app, arguments, Command::similar, "similar", "Find the nearest documents or terms"),
              arguments);
  add_choose_k(add_command(app, arguments, Command::choose_k, "choose-k", "Recommend a number of topics"),
               arguments);
}

}  // namespace rankfold::cli

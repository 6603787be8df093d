#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <vector>

#include "cli/library.hpp"

namespace rankfold::cli {
namespace {

template <class Enum>
void add_choice(CLI::App& app, const std::string& name, Enum& target,
                const std::vector<std::pair<std::string, Enum>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto choose = [name, names, choices, &target](const std::string& given) {
    const auto found = std::ranges::find(names, given);
    if (found == names.end()) {
      throw Failure(kBadUsage,
                    fmt::format("{} must be one of {}, not \"{}\"", name, fmt::join(names, ", "), given));
    }
    target = choices[found - names.begin()].second;
  };
  app.add_option_function<std::string>(name, choose, help)
      ->type_name(fmt::format("{}", fmt::join(names, "|")));
}

/// In decimal only: CLI11 would read 010 as eight.
template <class Integer = std::int64_t, class Target>
CLI::Option* add_integer(CLI::App& app, const std::string& name, Target& target, Integer lowest,
                         const std::string& help) {
  const auto parse = [name, lowest, &target](const std::string& given) {
    Integer value = 0;
    const auto [end, error] = std::from_chars(given.data(), given.data() + given.size(), value);
    if (error != std::errc() || end != given.data() + given.size() || value < lowest) {
      throw Failure(kBadUsage,
                    fmt::format("{} must be a whole number from {} up, not \"{}\"", name, lowest, given));
    }
    target = value;
  };
  return app.add_option_function<std::string>(name, parse, help)->type_name("N");
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, Command command, const char* name,
                      const char* help) {
  CLI::App& sub = *app.add_subcommand(name, help);
  sub.callback([&arguments, command] { arguments.command = command; });
  sub.add_flag("--json", arguments.json, "Print one JSON object");
  sub.add_flag("--quiet", arguments.quiet, "Show no progress and no warnings");
  return sub;
}

void add_text_options(CLI::App& app, Arguments& arguments) {
  app.add_option("INPUT", arguments.input, "A folder, a .txt or .jsonl file (plain or compressed), or -")
      ->required()
      ->type_name("");
  add_choice(app, "--weight", arguments.weighting, {{"tfidf", RANKFOLD_TFIDF}, {"count", RANKFOLD_COUNT}},
             "How terms are weighted (default: tfidf)");
  app.add_option("--stop-words", arguments.stop_words, "Words to leave out (default: english)")
      ->type_name("english|none|FILE");
  app.add_option("--format", arguments.format, "The input's format (default: by its name)")
      ->type_name("txt|jsonl");
  app.add_option("--encoding", arguments.encoding, "The input's encoding (default: utf-8)")
      ->type_name("NAME");
  app.add_option("--text-field", arguments.text_field, "The JSON field of the text (default: text)")
      ->type_name("NAME");
  app.add_option("--id-field", arguments.id_field, "The JSON field of the id (default: id)")
      ->type_name("NAME");
  add_integer<int>(app, "--threads", arguments.threads, 0, "CPU threads (default: all)");
}

void add_solver_options(CLI::App& app, Arguments& arguments, const std::string& tolerance_help) {
  add_text_options(app, arguments);
  add_integer<std::int64_t>(app, "-k", arguments.k, 1, "The number of topics")->required();
  app.add_option("--device", arguments.device, "Where to compute (default: auto)")
      ->type_name("auto|cpu|cuda[:N]|reference");
  add_choice(app, "--precision", arguments.precision,
             {{"auto", RANKFOLD_PRECISION_AUTO}, {"f32", RANKFOLD_FLOAT32}, {"f64", RANKFOLD_FLOAT64}},
             "auto is f32, and f64 where that is needed");
  app.add_option("--tol", arguments.tolerance, tolerance_help)->type_name("X");
  add_integer<std::int64_t>(app, "--max-iter", arguments.max_iterations, 1, "The most iterations");
  add_integer<std::uint64_t>(app, "--seed", arguments.seed, 0, "Seeds the random start (default: 0)");
}

void add_model_options(CLI::App& app, Arguments& arguments) {
  app.add_option("-o,--output", arguments.output, "Save the model")->type_name("MODEL.npz");
  add_integer<std::int64_t>(app, "--top", arguments.top, 1, "Terms to show for each topic (default: 10)");
}

void add_commands(CLI::App& app, Arguments& arguments) {
  const std::string residual_help = "The largest residual of the SVD (default: 1e-3)";
  CLI::App& nmf =
      add_command(app, arguments, Command::nmf, "nmf", "Find topics by non-negative factorization");
  add_solver_options(nmf, arguments,
                     "Stop when three iterations gain less than this share of the fit (default: 2e-5)");
  add_model_options(nmf, arguments);
  add_choice(nmf, "--solver", arguments.solver, {{"hals", RANKFOLD_SVD_AUTO}}, "Extrapolated HALS");

  CLI::App& svd = add_command(app, arguments, Command::svd, "svd", "Find topics by truncated SVD");
  add_solver_options(svd, arguments, residual_help);
  add_model_options(svd, arguments);
  add_choice(svd, "--solver", arguments.solver,
             {{"auto", RANKFOLD_SVD_AUTO},
              {"lanczos", RANKFOLD_SVD_LANCZOS},
              {"randomized", RANKFOLD_SVD_RANDOMIZED}},
             "auto is lanczos");
  add_integer<std::int64_t>(svd, "--block-width", arguments.block_width, 2, "Lanczos: vectors per pass");
  add_integer<std::int64_t>(svd, "--oversamples", arguments.oversamples, 0,
                            "Randomized: extra columns (default: 10)");
  add_integer<std::int64_t>(svd, "--power-iterations", arguments.power_iterations, 0,
                            "Randomized: passes (default: 5)");

  CLI::App& vectorize =
      add_command(app, arguments, Command::vectorize, "vectorize", "Turn text into a sparse matrix");
  add_text_options(vectorize, arguments);
  vectorize.add_option("-o,--output", arguments.output, "Save the matrix")
      ->type_name("MATRIX.npz|MATRIX.mtx");

  CLI::App& verify =
      add_command(app, arguments, Command::verify, "verify", "Check a device against the reference");
  add_solver_options(verify, arguments, residual_help);

  add_command(app, arguments, Command::doctor, "doctor", "List the devices, and why any is unavailable");
}

void refuse_ignored_options(const Arguments& arguments) {
  const bool randomized = arguments.solver == RANKFOLD_SVD_RANDOMIZED;
  if (!randomized && (arguments.oversamples || arguments.power_iterations)) {
    throw Failure(kBadUsage, "--oversamples and --power-iterations need --solver randomized");
  }
  if (randomized && (arguments.max_iterations || arguments.block_width)) {
    throw Failure(kBadUsage, "--solver randomized takes --power-iterations, not --max-iter or --block-width");
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("Topics from text by truncated SVD and NMF, on CPUs and NVIDIA GPUs.", "rankfold");
  app.set_version_flag("--version", std::string("rankfold ") + rankfold_version());
  app.require_subcommand(0, 1);
  add_commands(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Failure(kBadUsage, fmt::format("{} (see --help)", error.what()));
  }
  if (app.get_subcommands().empty()) {
    throw Failure(kBadUsage, "give a command: nmf, svd, vectorize, verify or doctor (see --help)");
  }
  refuse_ignored_options(arguments);
  return arguments;
}

}  // namespace rankfold::cli

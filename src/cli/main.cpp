#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cli/failure.hpp"
#include "cli/plain_output.hpp"
#include "cli/terminal.hpp"

namespace rankfold::cli {
namespace {

int run(int argc, const char* const* argv) {
  const std::optional<Arguments> arguments = parse_arguments(argc, argv);
  if (!arguments) return kSuccess;
  handle_interrupts();
  const Outcome outcome = run_command(*arguments);
  const std::string text = arguments->json
                               ? outcome.result.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"
                               : plain_output(arguments->command, outcome.result);
  clear_progress();
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw Error(RANKFOLD_IO_ERROR,
                "cannot write to standard output: " + std::generic_category().message(errno));
  }
  return outcome.exit_status;
}

}  // namespace
}  // namespace rankfold::cli

int main(int argc, char** argv) {
  namespace cli = rankfold::cli;
  try {
    return cli::run(argc, argv);
  } catch (const rankfold::Error& failure) {
    cli::print_message(failure.what());
    return cli::exit_status_of(failure);
  } catch (const std::exception& error) {
    cli::print_message(error.what());
    return cli::kOtherFailure;
  }
}

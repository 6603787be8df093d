#include "cli/program.hpp"
#include "cli/terminal.hpp"

int main(int argc, char** argv) {
  const rankfold::cli::Ending ending = rankfold::cli::run_program(argc, argv, {});
  if (!ending.error.empty()) rankfold::cli::print_message(ending.error);
  return ending.exit_status;
}

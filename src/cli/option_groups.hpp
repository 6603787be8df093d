// The options that several commands share.
#pragma once

#include <CLI/App.hpp>

#include "cli/arguments.hpp"

namespace rankfold::cli {

/// A command, with the options that all have.
CLI::App& add_command(CLI::App& app, Arguments& arguments, Command command, const char* name,
                      const char* help);

/// How to read documents; that with INPUT; and that with how they become a matrix.
void add_read_options(CLI::App& app, Arguments& arguments);
void add_input_options(CLI::App& app, Arguments& arguments);
void add_training_options(CLI::App& app, Arguments& arguments);

void add_device_option(CLI::App& app, Arguments& arguments);
void add_report_options(CLI::App& app, Arguments& arguments, CLI::Option* needed);

}  // namespace rankfold::cli

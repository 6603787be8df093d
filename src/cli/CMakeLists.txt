add_executable(rankfold_cli arguments.cpp bench_commands.cpp commands.cpp explore_arguments.cpp explore_commands.cpp
   explore_output.cpp job.cpp main.cpp model_output.cpp option_groups.cpp plain_output.cpp terminal.cpp)
target_include_directories(rankfold_cli PRIVATE ..)
target_link_libraries(rankfold_cli PRIVATE rankfold CLI11::CLI11 fmt::fmt ICU::uc nlohmann_json::nlohmann_json)
set_target_properties(rankfold_cli PROPERTIES OUTPUT_NAME rankfold)

cmake_minimum_required(VERSION 3.16)
project(rankfold_examples LANGUAGES C CXX)
if(NOT TARGET rankfold::rankfold)
  find_package(rankfold 0.1 REQUIRED)
endif()

add_executable(singular_values singular_values.c)
target_link_libraries(singular_values PRIVATE rankfold::rankfold)

add_executable(topics topics.cpp)
target_compile_features(topics PRIVATE cxx_std_20)
target_link_libraries(topics PRIVATE rankfold::rankfold)

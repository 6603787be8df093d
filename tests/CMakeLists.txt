rankfold_library(test_support
  SOURCES support/devices.cpp support/matrices.cpp
  PUBLIC rankfold_io rankfold_runtime rankfold_text rankfold_topics rankfold_highway GTest::gmock)
target_include_directories(rankfold_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

add_custom_target(test_programs)

function(rankfold_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock_main)
  # Tests spend their time in the library, and compile twice as fast like this.
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  add_dependencies(test_programs ${name})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.cpp)
rankfold_test(unit_tests SOURCES ${unit_tests} LIBRARIES rankfold_test_support)

if(RANKFOLD_HAS_CUDA)
  add_subdirectory(cuda_host)
  add_dependencies(unit_tests rankfold_cuda_on_host)
  # Its own program: in unit_tests the stand-ins must stay out of reach of the real module.
  rankfold_test(harness_tests SOURCES cuda_host/harness_test.cpp LIBRARIES rankfold_test_support cuda_host)
  add_dependencies(harness_tests rankfold_cuda_on_host)
endif()

rankfold_test(c_interface_tests SOURCES c_interface_test.cpp LIBRARIES rankfold)
add_library(header_is_c OBJECT header_is_c.c)
target_link_libraries(header_is_c PRIVATE rankfold)
target_compile_options(header_is_c PRIVATE -std=c99 -pedantic-errors)

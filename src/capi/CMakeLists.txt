add_library(rankfold SHARED arrays.cpp bench.cpp callback_group.cpp context.cpp factorizations.cpp matrices.cpp
            models.cpp pages.cpp scaling.cpp terms.cpp topics.cpp training.cpp)
add_library(rankfold::rankfold ALIAS rankfold)
target_sources(rankfold PUBLIC FILE_SET HEADERS BASE_DIRS ../../include FILES ../../include/rankfold/rankfold.h
               ../../include/rankfold/rankfold.hpp ../../include/rankfold/topics.h
               ../../include/rankfold/topics.hpp ../../include/rankfold/scaling.h)
target_link_libraries(rankfold PRIVATE rankfold_bench rankfold_choose_k rankfold_io rankfold_report rankfold_runtime
                      rankfold_text rankfold_topics)
target_link_options(rankfold PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    # OpenMP's idle threads would outlive the code that they run.
                    LINKER:-z,nodelete)
set_target_properties(rankfold PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})

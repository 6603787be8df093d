rankfold_library(topics SOURCES coherence.cpp geometry.cpp names.cpp profile.cpp similar.cpp top_terms.cpp variance.cpp
  PUBLIC rankfold_base PRIVATE rankfold_text)
# Apart, because it runs whole fits, and the runtime uses the rest.
rankfold_library(choose_k SOURCES choose_k.cpp halves.cpp held_out.cpp recommendation.cpp
  PUBLIC rankfold_runtime PRIVATE rankfold_topics)

add_subdirectory(../report report)

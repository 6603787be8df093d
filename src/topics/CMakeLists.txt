rankfold_library(topics SOURCES top_terms.cpp variance.cpp PUBLIC rankfold_base)

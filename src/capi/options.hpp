// Options that several files of the C interface read.
#pragma once

#include "capi/boundary.hpp"
#include "io/corpus_reader.hpp"
#include "runtime/fit.hpp"
#include "text/vectorize.hpp"

namespace rankfold::capi {

/// The first two take NULL for the defaults.
ReadOptions corpus_options(const char* path, const rankfold_read_options* options, const Group& group);
TextOptions text_options(const rankfold_text_options* options, const Monitor& monitor);
NmfRequest nmf_request(const rankfold_nmf_options* options, const Dataset& data);

}  // namespace rankfold::capi

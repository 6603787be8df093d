#include "runtime/compress.hpp"

#include <fmt/core.h>

#include <cmath>

namespace rankfold {
namespace {

/// Writes the model's product over the channel, and returns the squared error.
double replace_channel(Image& image, Index channel, const Model& model) {
  const SmallMatrix rows = to_small(model.document_topics);
  const SmallMatrix columns = to_small(model.term_topics).transposed();
  constexpr Index kBand = 64;
  std::vector<double> errors(divide_up(image.height, kBand));
  parallel_for(std::ssize(errors), [&](Index band) {
    const Index top = band * kBand;
    const SmallMatrix fitted =
        rows.part({top, std::min(top + kBand, image.height)}, {0, model.rank}) * columns;
    Index squares = 0;
    for (Index at = 0; at < fitted.size(); ++at) {
      std::uint8_t& sample = image.samples[(top * image.width + at) * image.channels() + channel];
      const Index rounded = std::lround(std::clamp(fitted.data()[at], 0.0, 255.0));
      squares += (rounded - sample) * (rounded - sample);
      sample = static_cast<std::uint8_t>(rounded);
    }
    errors[band] = static_cast<double>(squares);
  });
  return std::accumulate(errors.begin(), errors.end(), 0.0);
}

}  // namespace

Compression compress(Device& device, const Image& original, const SvdRequest& request,
                     const Monitor& monitor) {
  Compression result{{original.width, original.height, original.colors, original.has_alpha,
                      Buffer<std::uint8_t>(original.samples.size())}};
  Image& image = result.image;
  std::ranges::copy(original.samples, image.samples.begin());
  const Index rank = request.options.rank;
  if (const Index limit = std::min(image.width, image.height); rank < 1 || rank > limit) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("k is {}, but it must be between 1 and {} for a picture of {} x {}", rank, limit,
                            image.width, image.height));
  }
  double squared_error = 0;
  for (Index channel = 0; channel < image.colors; ++channel) {
    DenseMatrix<float> plane(image.height, image.width);
    for (Index at = 0; at < plane.size(); ++at)
      plane.data()[at] = image.samples[at * image.channels() + channel];
    const Model model = fit_svd(device, {HostMatrix(std::move(plane))}, request, monitor.without_warnings());
    result.converged = result.converged && model.converged;
    squared_error += replace_channel(image, channel, model);
  }
  const auto pixels = static_cast<double>(image.width * image.height);
  result.psnr = 10 * std::log10(255 * 255 * pixels * static_cast<double>(image.colors) / squared_error);
  result.storage_ratio = static_cast<double>(rank * (image.width + image.height + 1)) / pixels;
  return result;
}

}  // namespace rankfold

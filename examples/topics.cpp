#include <iostream>
#include <rankfold/rankfold.hpp>

// Prints five topics of a corpus.
int main(int argc, char** argv) try {
  const rankfold::Context context;
  const rankfold::Matrix matrix = context.vectorize(context.read_corpus(argc > 1 ? argv[1] : "-"));
  const rankfold::Model model = context.nmf(matrix, 5);
  for (const auto& topic : context.top_terms(model, 4)) {
    for (const rankfold::Term& term : topic) std::cout << term.text << ' ';
    std::cout << '\n';
  }
  std::cout << "error " << model.info().error << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

#include <rankfold/rankfold.h>
#include <stdio.h>

/* Prints the ten largest singular values of a corpus's term counts. */
int main(int argc, char** argv) {
  rankfold_context* context = NULL;
  rankfold_corpus* corpus = NULL;
  rankfold_matrix* matrix = NULL;
  rankfold_model* model = NULL;
  rankfold_model_info info = {.size = sizeof info};
  rankfold_text_options text;
  rankfold_svd_options svd;
  rankfold_text_options_init(&text, sizeof text);
  rankfold_svd_options_init(&svd, sizeof svd);
  text.weighting = RANKFOLD_COUNT;
  svd.k = 10;

  const int failed = rankfold_context_create(NULL, &context) ||
                     rankfold_corpus_read(context, argc > 1 ? argv[1] : "-", NULL, &corpus) ||
                     rankfold_vectorize(context, corpus, &text, &matrix) ||
                     rankfold_svd(context, matrix, &svd, &model) || rankfold_model_get_info(model, &info);
  if (failed) fprintf(stderr, "%s\n", rankfold_last_error());
  for (int64_t i = 0; i < info.k; ++i) printf("%.4f\n", info.singular_values[i]);

  rankfold_model_free(model);
  rankfold_matrix_free(matrix);
  rankfold_corpus_free(corpus);
  rankfold_context_free(context);
  return failed;
}

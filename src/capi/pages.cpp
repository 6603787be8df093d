// Reports, and the choice of k with its plot.
#include "capi/training.hpp"
#include "io/output_file.hpp"
#include "report/report.hpp"
#include "topics/choose_k.hpp"

using namespace rankfold;
using namespace rankfold::capi;

struct rankfold_page {
  std::string html;
};

struct rankfold_choice : Choice {};

namespace {

constexpr rankfold_report_options kReportDefaults{.size = sizeof kReportDefaults};
constexpr rankfold_choice_options kChoiceDefaults{.size = sizeof kChoiceDefaults, .low = 2};

}  // namespace

void rankfold_report_options_init(rankfold_report_options* options, size_t size) {
  write_struct(kReportDefaults, options, size);
}

rankfold_status rankfold_report(rankfold_context* context, const rankfold_model* model,
                                const rankfold_report_options* options, rankfold_page** page) {
  return create(context, page, "page", [&](const Monitor& monitor) {
    const Model& fitted = with_documents(model);
    const rankfold_report_options given = read_struct(options, kReportDefaults);
    const rankfold_training training = training_of(fitted, given.training);
    ReportSources sources{or_empty(given.title), best_coherence(fitted, training, monitor), training.corpus};
    StringList groups;
    if (given.groups != nullptr) {
      groups = read_strings(given.groups, given.group_bytes, fitted.documents, "groups", "documents");
      sources.groups = &groups;
    } else if (training.corpus != nullptr && training.corpus->groups.size() > 0) {
      sources.groups = &training.corpus->groups;
    }
    return rankfold_page{report_page(fitted, sources, monitor)};
  });
}

const char* rankfold_page_html(const rankfold_page* page) {
  return page != nullptr ? page->html.c_str() : "";
}

rankfold_status rankfold_page_save(rankfold_context* context, const rankfold_page* page, const char* path) {
  return guard(context, [&](const Monitor& monitor) {
    if (!context->group->is_root()) return;
    OutputFile file(require(path, "path"), {".html", ".htm"}, monitor);
    if (page == nullptr) return;
    file.write(page->html);
    file.commit();
  });
}

void rankfold_page_free(rankfold_page* page) { delete page; }

void rankfold_choice_options_init(rankfold_choice_options* options, size_t size) {
  write_struct(kChoiceDefaults, options, size);
}

rankfold_status rankfold_choose_k(rankfold_context* context, const rankfold_matrix* matrix,
                                  const rankfold_choice_options* options, rankfold_choice** choice) {
  return create(context, choice, "choice", [&](const Monitor& monitor) {
    const HostMatrix& x = require(matrix, "matrix")->matrix;
    const rankfold_choice_options given = read_struct(options, kChoiceDefaults);
    Choice found;
    context->devices.solve(
        x.nonzeros(), std::clamp<Index>(given.high > 0 ? given.high : kUsualHighestK, 1, x.cols()), monitor,
        [&](Device& device) { found = choose_k(device, x, given.low, given.high, given.seed, monitor); });
    return found;
  });
}

rankfold_status rankfold_choice_get_info(const rankfold_choice* choice, rankfold_choice_info* info) {
  return guard([&] {
    const Choice& found = *require(choice, "choice");
    fill_struct(
        {0, found.recommended, found.reason.c_str(), found.low, found.low + std::ssize(found.score) - 1,
         found.held_out_error.data(), found.coherence.data(), found.stability.data(), found.score.data()},
        info, "info");
  });
}

rankfold_status rankfold_choice_plot(rankfold_context* context, const rankfold_choice* choice,
                                     rankfold_page** page) {
  return create(context, page, "page", [&](const Monitor& /*monitor*/) {
    return rankfold_page{choice_page(*require(choice, "choice"))};
  });
}

void rankfold_choice_free(rankfold_choice* choice) { delete choice; }

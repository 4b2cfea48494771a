#include "manual/shared_keys.hpp"

namespace vega {

Declaration keys_beside_type(std::string_view kind) {
  if (kind == "trainer") {
    return {{{.name = "hps_file",
              .type = "path",
              .help = "Hyperparameters to train with, as a search wrote them."},
             {.name = "hps_folder", .type = "path", .help = "The same, from a folder with one model."}}};
  }
  if (kind == "search_algorithm") {
    return {{{.name = "objective_keys",
              .type = "any",
              .help = "What to optimise: a score, a list, or a map of scores to MAX or MIN."},
             {.name = "initial",
              .type = "list of any",
              .help = "Samples to try first, as maps from searched keys to values."}}};
  }
  if (kind == "lr_scheduler")
    return {{{.name = "by_epoch", .type = "bool", .help = "Whether lengths count epochs, or else batches."}}};
  if (kind == "network") {
    return {.fields = {{.name = "_arch_params",
                        .type = "any",
                        .help = "At the top of a description: changes the widths of single layers."}},
            .ignored = {"name"},
            .refused = {"loss"}};
  }
  return {};
}

bool nests_params(std::string_view kind) {
  return kind == "optimizer" || kind == "lr_scheduler" || kind == "loss" || kind == "metric";
}

}  // namespace vega

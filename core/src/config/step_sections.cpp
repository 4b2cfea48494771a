#include "vega/step_sections.hpp"

namespace vega {

void ModelSection::describe(Schema& s) {
  s.field("model_desc", description, "The network.").holds("network");
  s.field("models_folder", folder, "A folder with one model, as a step writes it.");
  s.field("model_desc_file", description_file, "A JSON or YAML file that describes the network.");
  s.field("pretrained_model_file", pretrained, "Weights to start from.");
  s.field("import_file", imported, "Another program's classifier or regressor: the network and its weights.")
      .alias("onnx_file");
  s.field("importer", importer, "What reads import_file. By default, that for ONNX.").holds("importer");
  s.field("refitter", refitter, "Mends a trained model that _arch_params cut. By default, least squares.")
      .holds("refitter");
  s.field("head", head, "Prefixes of the weights that start fresh.");
}

bool ModelSection::names_a_network() const {
  return !description.is_null() || !folder.is_null() || !description_file.is_null() || !imported.is_null();
}

void EvaluatorSection::describe(Schema& s) {
  s.field("host_evaluator", host, "Scores the model on this machine.").holds("evaluator");
  s.refused("device_evaluator", "measuring on a remote device is not supported");
}

}  // namespace vega

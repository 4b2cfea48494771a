// The kinds that read and write data and files.

#include <algorithm>
#include <cmath>

#include "contract/rig.hpp"
#include "data/section.hpp"
#include "vega/advisor.hpp"
#include "vega/backend.hpp"
#include "vega/bundle.hpp"
#include "vega/exporter.hpp"
#include "vega/files.hpp"
#include "vega/importer.hpp"
#include "vega/raw_input.hpp"
#include "vega/step_sections.hpp"
#include "vega/transform.hpp"
#include "vega/weights_file.hpp"

namespace vega::contract {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMostSamples = 256;

/// A tensor for each input, and last the target.
using Tensors = std::vector<Tensor>;

Tensors read_sample(const Signature& signature, const std::function<void(const Sample&)>& read) {
  Tensors tensors;
  for (const InputSpec& input : signature.inputs) tensors.emplace_back(input.dtype, input.shape);
  const bool classes = signature.task == Task::classification;
  tensors.emplace_back(classes ? DType::i64 : DType::f32, Shape{classes ? 1 : signature.outputs});
  std::vector<std::span<std::byte>> places;
  for (Tensor& tensor : tensors) places.emplace_back(tensor.bytes);
  read(Sample(places));
  return tensors;
}

Tensors read_sample(const Dataset& dataset, Split split, std::int64_t index) {
  return read_sample(dataset.signature(), [&](const Sample& sample) { dataset.read(split, index, sample); });
}

std::unique_ptr<Dataset> load_dataset(Rig& rig, const Value& section) {
  auto dataset = data::Section(rig.factory, section, 0).create_dataset(rig.folder / "cache");
  dataset->load();
  return dataset;
}

void check_dataset(Rig& rig, const ClassInfo& info) {
  const Value section = rig.mention(info).is_null() ? Value(info.name) : rig.mention(info);
  const auto dataset = load_dataset(rig, section);
  const auto again = load_dataset(rig, section);
  const Signature signature = dataset->signature();
  expect(dataset->size(Split::train) > 0, "it has no training sample");
  for (const Split split : {Split::train, Split::val, Split::test}) {
    const std::int64_t count = std::min(dataset->size(split), kMostSamples);
    std::vector<Tensors> samples(count);
    for (std::int64_t index = 0; index < count; ++index) samples[index] = read_sample(*dataset, split, index);
    for (std::int64_t index = count; index-- > 0;) {
      const std::string name = fmt::format("{} sample {}", data::name_of(split), index);
      for (const Tensor& tensor : samples[index]) {
        const auto is_finite = [](float value) { return std::isfinite(value); };
        expect(tensor.dtype != DType::f32 || std::ranges::all_of(tensor.as<float>(), is_finite),
               name + " is not finite");
      }
      const std::int64_t label =
          signature.task == Task::classification ? samples[index].back().as<std::int64_t>()[0] : 0;
      expect(label >= 0 && label < signature.outputs, name + " has a label outside the classes");
      expect(samples[index] == read_sample(*again, split, index),
             name + " differs from one reading to the next");
    }
  }
}

void check_sample_reader(Rig& rig, const ClassInfo& info) {
  const auto dataset = load_dataset(rig, rig.first("dataset"));
  expect(!dataset->reader().is_null() && ClassSpec::flat(dataset->reader()).type == Value(info.name),
         "the config's dataset does not name it as its `reader`");
  expect(!dataset->files().empty(), "to check it, the dataset must name its `files`");
  const RawOptions options{.path = dataset->files().front(), .batch_size = 7};
  const auto reader =
      rig.factory.create<SampleReader>(ClassSpec::flat(dataset->reader()), {rig.factory, options});
  const Signature signature = dataset->signature();
  expect(reader->inputs() == signature.inputs, "its inputs are not the dataset's");
  std::vector<Tensors> found;
  while (const std::int64_t count = reader->advance()) {
    for (std::int64_t index = 0; index < count; ++index) {
      found.push_back(read_sample(signature, [&](const Sample& sample) { reader->read(index, sample); }));
      found.back().pop_back();
    }
  }
  for (std::int64_t index = 0; index < std::min(dataset->size(Split::train), kMostSamples); ++index) {
    Tensors wanted = read_sample(*dataset, Split::train, index);
    wanted.pop_back();
    expect(std::ranges::find(found, wanted) != found.end(),
           fmt::format("it does not give training sample {} from {}", index, options.path.string()));
  }
}

void check_transform_on(const Transform& transform, const ImageFormat& format, const ImageFormat& result) {
  constexpr int kSeeds = 8;
  Tensor input(format.dtype, {format.height, format.width, format.channels});
  Rng source(0);
  if (format.dtype == DType::f32) {
    std::ranges::generate(input.as<float>(), [&] { return static_cast<float>(source.uniform()); });
  } else {
    std::ranges::generate(input.bytes, [&] { return static_cast<std::byte>(source.next()); });
  }
  for (int seed = 0; seed < kSeeds; ++seed) {
    const auto apply = [&](std::vector<std::byte> out, bool in_place = false) {
      Rng rng(seed);
      transform.apply({format, in_place ? out.data() : input.bytes.data()}, {result, out.data()}, rng);
      expect(transform.stand_in(format) || rng.next() == Rng(seed).next(),
             "it is random, but has no `stand_in`");
      return out;
    };
    const std::vector<std::byte> zeros(result.bytes());
    const std::vector<std::byte> first = apply(zeros);
    expect(first == apply(zeros), "it has a source of randomness beside `rng`");
    expect(first == apply(std::vector(result.bytes(), std::byte{0x3f})),
           "it does not write all of its output");
    expect(!transform.works_in_place() || result != format || first == apply(input.bytes, true),
           "it does not work in place");
  }
}

void check_transform(Rig& rig, const ClassInfo& info) {
  const auto transform = rig.factory.create<Transform>(rig.spec(info));
  const Shape shape = load_dataset(rig, rig.first("dataset"))->signature().inputs.at(0).shape;
  ImageFormat format{.channels = static_cast<int>(element_count(shape))};
  if (shape.size() == 3)
    format = {DType::u8, static_cast<int>(shape[0]), static_cast<int>(shape[1]), static_cast<int>(shape[2])};
  bool takes_one = false;
  for (const DType dtype : {DType::u8, DType::f32}) {
    format.dtype = dtype;
    ImageFormat result;
    try {
      result = transform->output(format);
    } catch (const InputError&) {
      continue;
    }
    takes_one = true;
    check_transform_on(*transform, format, result);
  }
  expect(takes_one, "it takes the dataset's samples neither as bytes nor as floats");
}

/// `read` may take a file that is cut short, but may refuse it only with an InputError.
void check_cut_short(Rig& rig, const fs::path& file, const std::function<void(const fs::path&)>& read) {
  constexpr std::size_t kCuts = 40;
  const std::string content = read_file(file);
  for (std::size_t cut = 0; cut < kCuts; ++cut) {
    const std::size_t size = content.size() * cut / kCuts;
    try {
      read(rig.write("cut" / file.filename(), std::string_view(content).substr(0, size)));
    } catch (const std::exception& error) {
      expect(dynamic_cast<const InputError*>(&error) != nullptr,
             fmt::format("the first {} bytes of {} give another exception than an InputError: {}", size,
                         file.filename().string(), error.what()));
    }
  }
}

void check_importer(Rig& rig, const ClassInfo& info) {
  const auto section = read_params<ModelSection>(rig.first("model"), "model");
  expect(!section.imported.is_null(), "to check it, the config's first model needs 'import_file'");
  const fs::path file = section.imported.as_string();
  const auto importer = rig.factory.create<Importer>(rig.spec(info));
  const Shape sample = rig.data().signature().inputs.at(0).shape;
  const Model model = importer->read(file, sample);
  expect(select_weights(model.graph, model.weights, file) ==
             select_weights(model.graph, read_weights(rig.factory, file), file),
         "the weights_reader for its file gives other weights");
  check_cut_short(rig, file, [&](const fs::path& cut) { static_cast<void>(importer->read(cut, sample)); });
}

void check_weights_reader(Rig& rig, const ClassInfo& info) {
  const auto reader = rig.factory.create<WeightsReader>({info.name, {}});
  for (const char* foreign : {"", "PK\3\4", "\x80\2", "\x08\x08\x12", "plain text"})
    expect(!reader->recognises(foreign), "it claims files of other formats");
  const auto read = [&](const fs::path& file) {
    const std::string content = read_file(file);
    return reader->recognises(content) ? reader->read(content, file) : Weights();
  };
  bool knows_one = false;
  for (const fs::path& file : rig.neighbours()) {
    if (!fs::is_regular_file(file) || read(file).empty()) continue;
    knows_one = true;
    check_cut_short(rig, file, read);
  }
  expect(knows_one, "it finds weights in no file beside the config");
}

void check_weight_names(Rig& rig, const ClassInfo& info) {
  const auto names = rig.factory.create<WeightNames>({info.name, {}});
  for (const std::vector<std::string>& unknown :
       {std::vector<std::string>{}, {"", "unheard_of", "unheard.of.weight"}})
    expect(names->translate(unknown) == unknown, "it changes names that it does not know");
}

void check_exporter(Rig& rig, const ClassInfo& info) {
  const auto exporter = rig.factory.create<Exporter>({info.name, {}});
  expect(exporter->extension().starts_with('.'), "its extension does not start with a dot");
  const auto written = [&](const Weights& weights) {
    const fs::path file = rig.write("exported" + exporter->extension(), "");
    exporter->write({rig.model().graph, weights}, file);
    return read_file(file);
  };
  const std::string content = written(rig.model().weights);
  expect(content == written(rig.model().weights), "it writes another file each time");
  expect(content != written(initial_weights(rig.model().graph, Rng(1))),
         "its file does not depend on the weights");
}

/// The pipeline has compared its outputs with the trained model's.
void check_backend(Rig& rig, const ClassInfo& info) {
  if (rig.task.empty()) return;
  const Bundle bundle = Bundle::read(rig.factory, rig.task);
  const auto format = std::ranges::find(bundle.formats, info.name, &Bundle::Format::backend);
  expect(format != bundle.formats.end(), "it is not among the formats of the pipeline's bundle");
  const auto backend = rig.factory.create<Backend>({info.name, {}});
  check_cut_short(rig, bundle.folder / format->file,
                  [&](const fs::path& cut) { static_cast<void>(backend->load(cut, bundle.graph, {})); });
}

void check_advisor(Rig& rig, const ClassInfo& info) {
  const auto advisor = rig.factory.create<Advisor>({info.name, {}});
  expect(!advisor->recognises({rig.write("table.csv", "a,b\n1,2\n")}) ||
             !advisor->recognises({rig.write("empty", "")}),
         "it claims every file");
  bool knows_one = false;
  for (const fs::path& data : rig.neighbours()) {
    if (!advisor->recognises({data})) continue;
    knows_one = true;
    PipelineOptions options = rig.options("proposed");
    options.config.files = {rig.write("proposed.yaml", advisor->propose({data}))};
    static_cast<void>(Pipeline(options));
  }
  expect(knows_one, "it recognises nothing beside the config");
}

}  // namespace

Checks input_checks() {
  return {{Dataset::kKind, check_dataset},
          {SampleReader::kKind, check_sample_reader},
          {Transform::kKind, check_transform},
          {Importer::kKind, check_importer},
          {WeightsReader::kKind, check_weights_reader},
          {WeightNames::kKind, check_weight_names},
          {Exporter::kKind, check_exporter},
          {Backend::kKind, check_backend},
          {Advisor::kKind, check_advisor}};
}

}  // namespace vega::contract

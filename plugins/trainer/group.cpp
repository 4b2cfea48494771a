#include "plugins/trainer/group.hpp"

#include <algorithm>

#include "plugins/trainer/graph_training.hpp"

namespace vega::training {
namespace {

/// Members take turns over about this much data, so that each one's weights stay in the cache for many steps.
constexpr std::size_t kTurnBytes = std::size_t{4} << 20U;

struct Member {
  std::size_t position;
  GraphTraining* training;
};

/// Runs `work`, which must not call the sink. If it throws, tells the sink and returns false.
template <class Work>
bool attempt(std::size_t position, const Trainer::GroupSink& sink, const Work& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    sink(position, nullptr, &error);
    return false;
  }
}

template <class Advance>
void report(std::size_t position, const Trainer::GroupSink& sink, const Advance& advance) {
  EpochResult result;
  if (attempt(position, sink, [&] { result = advance(); })) sink(position, &result, nullptr);
}

/// Copies the next batches, at most `left`, into `turn`. Returns them.
std::span<Batch> read_turn(BatchStream& stream, std::int64_t left, std::vector<Batch>& turn) {
  std::int64_t count = 0;
  for (std::size_t bytes = 0; count < left && bytes < kTurnBytes; ++count) {
    if (count == std::ssize(turn)) turn.emplace_back();
    turn[count] = *stream.next();
    for (const Tensor& input : turn[count].inputs) bytes += input.bytes.size();
  }
  return std::span(turn).first(count);
}

void advance_on_one_stream(std::vector<Member> members, int target, const Trainer::GroupSink& sink) {
  const auto for_each_member = [&](const auto& work) {
    std::erase_if(members, [&](const Member& member) {
      return !attempt(member.position, sink, [&] { work(*member.training); });
    });
  };
  // A fault in the data is each member's, as it would be alone.
  const auto for_all = [&](const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      for (const Member& member : std::exchange(members, {})) sink(member.position, nullptr, &error);
    }
  };

  std::unique_ptr<BatchStream> stream;
  std::int64_t left = 0;
  for_all([&] { stream = members[0].training->training_batches(); });
  for_each_member([&](GraphTraining& training) { left = training.begin_epoch(target, *stream); });
  std::vector<Batch> copies;
  while (left > 0 && !members.empty()) {
    std::span<Batch> turn;
    for_all([&] { turn = read_turn(*stream, left, copies); });
    for_each_member([&](GraphTraining& training) {
      for (Batch& batch : turn) training.train_on(batch);
    });
    left -= std::ssize(turn);
  }
  for (const Member& member : members) {
    report(member.position, sink, [&] { return member.training->end_epoch(target); });
  }
}

}  // namespace

void advance_group(std::span<Training* const> group, int target, const Trainer::GroupSink& sink) {
  std::vector<Member> sharing;
  for (std::size_t position = 0; position < group.size(); ++position) {
    auto* training = dynamic_cast<GraphTraining*>(group[position]);
    if (group.size() > 1 && training != nullptr &&
        training->can_share_batches_with(sharing.empty() ? *training : *sharing[0].training)) {
      sharing.push_back({position, training});
    } else {
      report(position, sink, [&] { return group[position]->advance(target); });
    }
  }
  if (!sharing.empty()) advance_on_one_stream(std::move(sharing), target, sink);
}

}  // namespace vega::training

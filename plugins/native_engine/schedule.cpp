#include "schedule.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "team.hpp"
#include "tuning.hpp"

namespace vega::native {
namespace {

template <class Visit>
void for_each_buffer(const Step& step, Visit visit) {
  for (const auto* buffers : {&step.reads, &step.writes}) {
    for (Buffer* buffer : *buffers) {
      if (buffer != nullptr) visit(*buffer);
    }
  }
}

// What some steps ask of the cache and the cores.
struct Demand {
  Index largest_sample = 1;
  Index wanted_samples = 1;
  Index resident = 0;
  Index work = 0;

  [[nodiscard]] Index slice_size() const { return largest_sample * wanted_samples; }

  [[nodiscard]] Demand with(const Step& step, Index max_batch) const {
    Demand sum{.largest_sample = largest_sample,
               .wanted_samples = std::max(wanted_samples, std::min(step.wanted_samples, max_batch)),
               .resident = resident + step.own.size,
               .work = work + step.work};
    for_each_buffer(step, [&](const Buffer& buffer) {
      sum.largest_sample = std::max(sum.largest_sample, buffer.sample_size());
      sum.work += buffer.sample_size() * kWorkPerFloatMoved;
    });
    return sum;
  }
};

bool fits(const Demand& phase, const Demand& step, const Demand& both) {
  const bool crowded =
      both.resident > kResidentFloats && std::min(phase.resident, step.resident) > kResidentFloats / 8;
  return !crowded &&
         both.slice_size() <= std::max({kLargestSliceFloats, phase.slice_size(), step.slice_size()});
}

// When a buffer is in use, counted in phases and in steps.
struct Life {
  Buffer* buffer;
  Lease phases;
  Lease steps;
};

std::vector<Life> find_lives(std::span<const Phase> phases) {
  std::vector<Life> lives;
  std::unordered_map<const Buffer*, std::size_t> places;
  Index moment = 0;
  for (Index phase = 0; phase < std::ssize(phases); ++phase) {
    for (const Step* step : phases[phase].steps) {
      for_each_buffer(*step, [&](Buffer& buffer) {
        if (buffer.external) return;
        const auto [place, is_new] = places.try_emplace(&buffer, lives.size());
        if (is_new)
          lives.push_back({.buffer = &buffer, .phases = {.first = phase}, .steps = {.first = moment}});
        lives[place->second].phases.last = buffer.kept ? std::ssize(phases) : phase;
        lives[place->second].steps.last = moment;
      });
      ++moment;
    }
  }
  return lives;
}

void find_streams(Phase& phase) {
  Index floats = 0;
  Index work = 1;
  for (const Step* step : phase.steps) {
    work += step->work;
    for_each_buffer(*step, [&](const Buffer& buffer) {
      if (buffer.local || std::ranges::count(phase.streams, &buffer) > 0) return;
      phase.streams.push_back(&buffer);
      floats += buffer.sample_size();
    });
  }
  if (floats * phase.slice_samples > kLookaheadFloats) phase.streams.clear();
  phase.floats_per_product = static_cast<float>(floats) / static_cast<float>(work);
}

void run_share(const Phase& phase, Index worker, Share share) {
  for (const Step* step : phase.steps) {
    if (step->open) step->open(*step, worker);
  }
  const Index slices = kernels::divide_up(share.count, phase.slice_samples);
  std::vector<std::span<const float>> ranges;
  for (Index i = 0; i < slices; ++i) {
    ranges.clear();
    if (i + 1 < slices) {
      const Share next(share.count, slices, i + 1);
      for (const Buffer* buffer : phase.streams)
        ranges.emplace_back(buffer->at({.first = share.first + next.first}),
                            next.count * buffer->sample_size());
    }
    kernels::Lookahead lookahead{.ranges = ranges, .floats_per_product = phase.floats_per_product};
    const Share part(share.count, slices, i);
    const Slice slice{.first = share.first + part.first,
                      .count = part.count,
                      .worker = worker,
                      .opening = i == 0,
                      .lookahead = ranges.empty() ? nullptr : &lookahead};
    for (const Step* step : phase.steps) step->run(*step, slice);
  }
  for (const Step* step : phase.steps) {
    if (step->close) step->close(*step, worker);
  }
}

}  // namespace

Schedule::Schedule(Program program, Index max_batch, Team& team)
    : program_(std::move(program)), max_batch_(max_batch), team_(&team) {
  form_phases(0, program_.backward_begin);
  backward_begin_ = phases_.size();
  form_phases(program_.backward_begin, program_.steps.size());
  place_memory();
  for (Phase& phase : phases_) find_streams(phase);
}

void Schedule::form_phases(std::size_t begin, std::size_t end) {
  Demand demand;
  bool open = false;
  for (std::size_t i = begin; i < end; ++i) {
    Step& step = program_.steps[i];
    if (!open || step.whole_batch ||
        !fits(demand, Demand().with(step, max_batch_), demand.with(step, max_batch_))) {
      phases_.emplace_back();
      demand = {};
    }
    demand = demand.with(step, max_batch_);
    open = !step.ends_phase && !step.whole_batch;

    Phase& phase = phases_.back();
    phase.steps.push_back(&step);
    if (step.whole_batch) {
      phase.slice_samples = max_batch_;
      continue;
    }
    phase.workers =
        std::clamp<Index>(demand.work * max_batch_ / kWorkPerThread, 1, std::min(team_->size(), max_batch_));
    phase.slice_samples = std::min(std::max(demand.wanted_samples, kSliceFloats / demand.largest_sample),
                                   kernels::divide_up(max_batch_, phase.workers));
  }
}

// Whole-batch buffers are packed by phase. So is one more lease for each phase, which holds, for each worker,
// the steps' own memory and the local buffers, themselves packed by step.
void Schedule::place_memory() {
  struct Request {
    Area* area;
    Lease lease;
  };
  const auto pack_requests = [](std::vector<Request>& requests) {
    std::vector<Lease*> leases;
    leases.reserve(requests.size());
    for (Request& request : requests) leases.push_back(&request.lease);
    return pack(leases);
  };

  const auto workers_of = [&](const Phase& phase) {
    return phase.steps[0]->whole_batch ? team_->size() : phase.workers;
  };

  std::vector<Request> shared(phases_.size());
  std::vector<std::vector<Request>> by_worker(phases_.size());
  for (Life& life : find_lives(phases_)) {
    Buffer& buffer = *life.buffer;
    buffer.local = life.phases.first == life.phases.last && !phases_[life.phases.first].steps[0]->whole_batch;
    Lease& lease = buffer.local ? life.steps : life.phases;
    lease.size =
        buffer.sample_size() * (buffer.local ? phases_[life.phases.first].slice_samples : max_batch_);
    (buffer.local ? by_worker[life.phases.first] : shared).push_back({&buffer.area, lease});
  }

  Index moment = 0;
  for (Index i = 0; i < std::ssize(phases_); ++i) {
    const Phase& phase = phases_[i];
    const Index first = moment;
    for (Step* step : phase.steps) {
      by_worker[i].push_back(
          {&step->own, {.size = step->own.size, .first = first, .last = first + std::ssize(phase.steps)}});
      const Index now = step->whole_batch ? i : moment;
      (step->whole_batch ? shared : by_worker[i])
          .push_back({&step->scratch, {.size = step->scratch.size, .first = now, .last = now}});
      ++moment;
    }
    const Index stride = pack_requests(by_worker[i]);
    for (const Request& request : by_worker[i]) request.area->stride = stride;

    shared[i] = {nullptr, {.size = stride * workers_of(phase), .first = i, .last = i}};
  }

  arena_ = std::make_unique<Arena>(pack_requests(shared));
  std::vector<std::span<float>> parts;
  const auto place = [&](const Request& request, Index start, Index workers) {
    request.area->data = arena_->data() + start + request.lease.offset;
    for (Index worker = 0; worker < workers; ++worker)
      parts.emplace_back(request.area->of(worker), request.lease.size);
  };
  for (const Request& request : shared | std::views::drop(phases_.size())) place(request, 0, 1);
  for (std::size_t i = 0; i < phases_.size(); ++i) {
    for (const Request& request : by_worker[i])
      place(request, shared[i].lease.offset, workers_of(phases_[i]));
  }
  arena_->restrict_to(parts);
}

void Schedule::run(std::span<const Phase> phases, Index batch,
                   const std::function<void(std::size_t)>& on_final) {
  const kernels::FlushDenormals flush;
  for (const Phase& phase : phases) {
    for (const Step* step : phase.steps) {
      if (step->prepare) step->prepare();
    }
    const Index workers = std::min(phase.workers, batch);
    team_->run(workers, [&](Index worker) { run_share(phase, worker, Share(batch, workers, worker)); });
    for (const Step* step : phase.steps) {
      if (step->finish) step->finish(*step, workers);
    }
    for (const Step* step : phase.steps) {
      if (on_final && step->completes_from) on_final(*step->completes_from);
    }
  }
}

}  // namespace vega::native

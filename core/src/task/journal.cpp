#include "vega/journal.hpp"

#include <chrono>
#include <cmath>
#include <fstream>

#include "task/journal_lock.hpp"
#include "task/journal_reading.hpp"
#include "vega/files.hpp"
#include "vega/log.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Marks an event that counts only together with the next.
constexpr std::string_view kMore = "more";

std::string seal(std::string_view body) { return fmt::format(R"(,"sum":"{}"}})", checksum(body)); }

std::string to_line(const Value& event) {
  std::string body = to_json(event);
  body.pop_back();
  return body + seal(body) + "\n";
}

bool is_sound(std::string_view line) {
  static const std::size_t seal_size = seal("").size();
  return line.size() > seal_size && line.ends_with(seal(line.substr(0, line.size() - seal_size)));
}

double now() {
  const std::chrono::duration<double, std::milli> time = std::chrono::system_clock::now().time_since_epoch();
  return std::round(time.count()) / 1000;
}

void take(const Value& event, const Origin& line, const Journal::Sink& sink) {
  try {
    if (event.contains("format") && event["format"].as_int() > kJournalFormat) {
      throw InputError(
          fmt::format("it has format {}, and this vega reads up to {}", event["format"], kJournalFormat));
    }
    sink(event);
  } catch (const std::exception& error) {
    throw InputError(line, "cannot use this journal: {}", error.what());
  }
}

}  // namespace

Value parse_journal_line(std::string_view line) { return is_sound(line) ? parse_json(line) : Value(); }

std::size_t read_journal(const fs::path& file, const Journal::Sink& sink) {
  // Not mapped, since a writer may cut the file meanwhile.
  std::ifstream in(file);
  if (!in) throw_errno("read", file.native());
  Origin line{file.string(), 0, 1};
  int first_damaged = 0;
  std::size_t position = 0;
  std::size_t size = 0;
  std::vector<Value> batch;
  for (std::string content; std::getline(in, content) && !in.eof();) {
    ++line.line;
    position += content.size() + 1;
    if (!is_sound(content)) {
      if (first_damaged == 0) first_damaged = line.line;
      continue;
    }
    if (first_damaged != 0) {
      throw InputError(Origin{line.file, first_damaged, 1},
                       "this line is damaged; to resume from before it, delete it and the lines that follow");
    }
    if (batch.emplace_back(parse_json(content)).contains(kMore)) continue;
    for (const Value& event : batch) take(event, line, sink);
    batch.clear();
    size = position;
  }
  if (in.bad()) throw_errno("read", file.native());
  if (size == 0 && first_damaged != 0) throw InputError(Origin{line.file}, "this is not a journal of vega");
  return size;
}

struct Journal::File {
  File(const fs::path& file, Follower seer)
      : path(file), lock(file), follower(std::move(seer)), view{.root = file.parent_path()} {}

  fs::path path;
  JournalLock lock;
  Follower follower;
  TaskView view;
  std::size_t size = 0;
  std::vector<Value> staged;
  std::chrono::steady_clock::time_point synced = std::chrono::steady_clock::now();

  void take_in(const Value& event) {
    view.apply(event);
    if (follower) follower(event, view);
  }

  void cut_to_size() const {
    if (::ftruncate(lock.descriptor().get(), static_cast<off_t>(size)) != 0)
      throw_errno("write", path.native());
  }
};

Journal::Journal(const fs::path& file, Follower follower)
    : file_(std::make_unique<File>(file, std::move(follower))) {
  file_->size = read_journal(file, [this](const Value& event) { file_->take_in(event); });
  file_->view.live = true;
  if (file_->size == fs::file_size(file)) return;
  log::warn("{} has a torn end; going on from its last sound event", file.string());
  file_->cut_to_size();
}

Journal::~Journal() { ::fdatasync(file_->lock.descriptor().get()); }

Value Journal::header(const fs::path& file) {
  std::ifstream in(file);
  std::string line;
  return std::getline(in, line) ? parse_journal_line(line) : Value();
}

const TaskView& Journal::view() const { return file_->view; }
bool Journal::empty() const { return file_->size == 0; }

void Journal::stage(Value event) {
  file_->take_in(event.set("time", now()));
  if (event["event"].as_string() == "run_end") file_->view.live = false;
  file_->staged.push_back(std::move(event));
}

void Journal::append(Value event) {
  stage(std::move(event));
  commit();
}

void Journal::commit() {
  if (file_->staged.empty()) return;
  std::string lines;
  for (Value& event : file_->staged)
    lines += to_line(&event == &file_->staged.back() ? event : event.set(kMore, true));
  try {
    file_->lock.descriptor().write(lines, file_->path.native());
  } catch (const std::system_error&) {
    // A part of a line would make the next one, if there is room for it, look like damage.
    file_->cut_to_size();
    throw;
  }
  file_->staged.clear();
  file_->size += lines.size();
  if (std::chrono::steady_clock::now() - file_->synced > 1s) sync();
}

void Journal::sync() {
  file_->lock.confirm();
  if (::fdatasync(file_->lock.descriptor().get()) != 0) throw_errno("write", file_->path.native());
  file_->synced = std::chrono::steady_clock::now();
}

}  // namespace vega

#include "task/journal_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <fstream>

#include "task/journal_reading.hpp"
#include "vega/files.hpp"
#include "vega/process.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr double kSecondsBetweenTouches = 1;
/// A writer that has been silent for this long is taken for dead.
constexpr auto kLongestSilence = 30s;
/// More than the clocks of two machines differ.
constexpr auto kSurelyStale = 5min;

enum class Locking : std::uint8_t { won, lost, unsupported };

Locking try_to_lock(const Descriptor& file) {
  // A run that was just killed may hold its lock for a moment more.
  for (int attempt = 0; attempt < 20; ++attempt) {
    if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return Locking::won;
    if (errno != EWOULDBLOCK) return Locking::unsupported;
    std::this_thread::sleep_for(10ms);
  }
  return Locking::lost;
}

bool is_touched_within(const fs::path& file, std::chrono::seconds patience) {
  const auto touched = [&] {
    // Opening it makes a network file system ask its server.
    const Descriptor fresh(file, O_RDONLY);
    return fs::last_write_time(file);
  };
  const fs::file_time_type first = touched();
  if (fs::file_time_type::clock::now() - first > kSurelyStale) return false;
  for (auto left = std::chrono::milliseconds(patience); left > 0ms; left -= 100ms) {
    std::this_thread::sleep_for(100ms);
    if (touched() != first) return true;
  }
  return false;
}

Descriptor open_as_writer(const fs::path& file) {
  Descriptor opened(file, O_RDWR | O_CREAT | O_APPEND);
  const Locking locking = try_to_lock(opened);
  const bool lock_decides = locking != Locking::unsupported && !last_ran_elsewhere(file);
  const bool held = locking == Locking::lost;
  if (lock_decides ? held : fs::file_size(file) > 0 && is_touched_within(file, held ? kLongestSilence : 4s))
    throw InputError(fmt::format("another vega is running in {}", file.parent_path().string()));
  if (!held) return opened;
  // The dead machine's lock stays with the old file, and so would anything that it still wrote.
  write_file(file, MappedFile(file).text());
  return open_as_writer(file);
}

}  // namespace

bool last_ran_elsewhere(const fs::path& file) {
  // Not mapped, since a writer may cut the file meanwhile.
  std::ifstream in(file);
  Value host;
  for (std::string line; std::getline(in, line);) {
    if (!line.starts_with(R"({"event":"run",)")) continue;
    if (const Value run = parse_journal_line(line); !run.is_null()) host = run["host"];
  }
  return !host.is_null() && host != Value(host_name());
}

bool is_kept_fresh(const fs::path& file) {
  return fs::file_time_type::clock::now() - fs::last_write_time(file) < kLongestSilence;
}

bool is_locked(const fs::path& root) {
  // Our own lock is gone again at once, and a writer that meets it tries again.
  const Descriptor opened(::open(journal_in(root).c_str(), O_RDONLY | O_CLOEXEC));
  return opened.get() >= 0 && ::flock(opened.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

JournalLock::JournalLock(const fs::path& file)
    : file_(file),
      descriptor_(open_as_writer(file)),
      touching_(kSecondsBetweenTouches, [this] { ::futimens(descriptor_.get(), nullptr); }) {}

void JournalLock::confirm() const {
  struct stat facts{};
  if (::fstat(descriptor_.get(), &facts) == 0 && facts.st_nlink > 0) return;
  throw std::runtime_error(
      fmt::format("{} has been deleted, or another vega has taken it over", file_.string()));
}

}  // namespace vega

#include "workers/process.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "vega/class_factory.hpp"
#include "vega/process.hpp"

namespace vega {

WorkerProcess::WorkerProcess(const std::vector<std::string>& launcher,
                             const std::vector<std::string>& arguments, const std::filesystem::path& log) {
  const std::string program = core_library_folder() / "vega" / "vega-worker";
  std::vector<std::string> command = {program, "--parent", std::to_string(::getpid())};
  if (!launcher.empty()) {
    // The worker program first ties its life to ours, and then becomes the launcher.
    command.emplace_back("--exec");
    command.insert(command.end(), launcher.begin(), launcher.end());
    command.push_back(program);
  }
  command.insert(command.end(), arguments.begin(), arguments.end());

  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("start", program);
  channel_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  const Descriptor errors(log, O_WRONLY | O_CREAT | O_APPEND);
  // In a group of its own it does not get the terminal's signals, and can be ended with all its children.
  pid_ = spawn(std::move(command), {.input = theirs.get(),
                                    .output = theirs.get(),
                                    .errors = errors.get(),
                                    .group = Launch::Group::own_group});
}

void WorkerProcess::send(const Value& request) const {
  const std::string line = to_json(request) + "\n";
  for (std::size_t sent = 0; sent < line.size();) {
    const ssize_t count = ::send(channel_.get(), line.data() + sent, line.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) sent += count;
  }
}

bool LineReader::read(int descriptor, std::string_view mark, std::vector<Value>& lines) {
  std::array<char, 16384> buffer;
  const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
  if (count <= 0) return count < 0 && errno == EINTR;
  unread_.append(buffer.data(), count);
  std::size_t begin = 0;
  for (std::size_t end = 0; (end = unread_.find('\n', begin)) != std::string::npos; begin = end + 1) {
    const std::string_view line = std::string_view(unread_).substr(begin, end - begin);
    if (line.starts_with(mark)) lines.push_back(parse_json(line.substr(mark.size())));
  }
  unread_.erase(0, begin);
  return true;
}

int WorkerProcess::end() {
  if (pid_ == 0) return status_;
  ::kill(-pid_, SIGKILL);
  return status_ = wait_for(std::exchange(pid_, 0));
}

}  // namespace vega

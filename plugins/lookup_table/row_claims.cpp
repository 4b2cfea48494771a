#include "plugins/lookup_table/row_claims.hpp"

#include <sys/file.h>

#include <cstdio>
#include <memory>
#include <system_error>

#include "vega/error.hpp"

namespace vega::lookup {

void RowClaims::note(const Claim& claim) {
  if (claim.row >= used_.size()) throw InputError(Origin{file_}, "this step began with a larger table");
  ++noted_;
  rows_[claim.trial] = claim.row;
  if (!used_[claim.row]) ++used_count_;
  used_[claim.row] = true;
  if (used_count_ < used_.size()) return;
  used_.assign(used_.size(), false);
  used_count_ = 0;
}

std::size_t RowClaims::claim(TrialId trial,
                             const std::function<std::size_t(const std::vector<bool>&)>& choose) {
  if (rows_.contains(trial)) return rows_[trial];
  const auto require = [&](bool succeeded) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), file_.string());
  };
  const auto close = [](std::FILE* opened) { std::fclose(opened); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(file_.c_str(), "a+be"), close);
  require(file && ::flock(::fileno(file.get()), LOCK_EX) == 0);
  require(std::fseek(file.get(), static_cast<long>(noted_ * sizeof(Claim)), SEEK_SET) == 0);
  for (Claim claim{}; std::fread(&claim, sizeof claim, 1, file.get()) == 1;) note(claim);
  if (rows_.contains(trial)) return rows_[trial];

  const Claim claim{trial, choose(used_)};
  require(std::fseek(file.get(), 0, SEEK_END) == 0 && std::fwrite(&claim, sizeof claim, 1, file.get()) == 1 &&
          std::fflush(file.get()) == 0);
  note(claim);
  return claim.row;
}

}  // namespace vega::lookup

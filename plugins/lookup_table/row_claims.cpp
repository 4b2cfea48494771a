#include "plugins/lookup_table/row_claims.hpp"

#include <fcntl.h>

#include "vega/descriptor.hpp"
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
  const Descriptor file(file_, O_RDWR | O_CREAT | O_APPEND);
  file.lock(file_.native());
  for (Claim claim{}; ::pread(file.get(), &claim, sizeof claim, noted_ * sizeof claim) == sizeof claim;)
    note(claim);
  if (rows_.contains(trial)) return rows_[trial];

  const Claim claim{trial, choose(used_)};
  file.write({reinterpret_cast<const char*>(&claim), sizeof claim}, file_.native());
  note(claim);
  return claim.row;
}

}  // namespace vega::lookup

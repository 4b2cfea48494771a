#include "tests/plugins/deploy/sessions.hpp"

namespace vega::test {
namespace {

TEST(TorchScript, MatchesTheNativeEngine) {
  EXPECT_LT(exported_error(with_random_weights(odd_graph()), {"TorchScript", {}}, "TorchScript"), 1e-5);
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    EXPECT_LT(
        exported_error(with_random_weights(random_graph(seed), seed), {"TorchScript", {}}, "TorchScript"),
        1e-4)
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace vega::test

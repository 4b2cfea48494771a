#include "data/need.hpp"

#include "vega/data_source.hpp"

namespace vega {

std::string open_data(const ClassFactory& factory, const Value& need, int threads) {
  const std::filesystem::path cache = need["cache"].as_string();
  DataSource data(factory, need["section"],
                  {static_cast<std::uint64_t>(need["seed"].as_int()), need["searches"].as_bool(), cache});
  data.open(cache, threads);
  return data.fingerprint();
}

}  // namespace vega

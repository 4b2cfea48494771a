#pragma once

#include <string>
#include <vector>

namespace vega {

/// Holds each class of a plugin's `library` to what its kind promises, and returns the breaches.
///
/// `config` is a small pipeline that uses the classes. They get their parameters from it, and its first
/// dataset and model. It is run twice, once with a stop and a resume, in the folder `<library>.contract`.
std::vector<std::string> check_contract(const std::string& library, const std::string& config);

}  // namespace vega

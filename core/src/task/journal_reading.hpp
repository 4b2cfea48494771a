#pragma once

// Reading a journal that may be in use, without changing it.

#include "vega/journal.hpp"

namespace vega {

/// The event on one line, or null if the line is not sound.
Value parse_journal_line(std::string_view line);
/// Gives `sink` the sound events, and returns where they end. Damage before that is an InputError.
std::size_t read_journal(const std::filesystem::path& file, const Journal::Sink& sink);

}  // namespace vega

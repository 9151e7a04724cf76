// Numbers and lists as users type them. Text that is anything else is a Failure that names the flag.
#pragma once

#include "options.hpp"

#include <complex>
#include <string_view>

namespace command {

// The pieces between separators, without surrounding blanks. Empty pieces are kept, so that they can be refused.
std::vector<std::string_view> split(std::string_view text, std::string_view separators = ",");

double parse_real(std::string_view flag, std::string_view text); // finite
int parse_count(std::string_view flag, std::string_view text);   // 0 or more
int parse_positive(std::string_view flag, std::string_view text);
uint64_t parse_seed(std::string_view flag, std::string_view text);
std::complex<double> parse_complex(std::string_view flag, std::string_view text);   // 1, -i, 0.6+0.8i
Extents parse_extents(std::string_view flag, std::string_view text);                // 8x8x8x16 or 8,8,8,16
std::array<bool, 4> parse_directions(std::string_view flag, std::string_view text); // zt or z,t
// Any text but the empty one, which is what an unset shell variable gives.
std::string parse_path(std::string_view flag, std::string_view text);

} // namespace command

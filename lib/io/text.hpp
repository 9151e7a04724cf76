// The text in headers: "key = value" lines and XML. Real files hold malformed XML, so elements are found by search.
#pragma once

#include "io/disk.hpp"

#include <charconv>
#include <cmath>

namespace qslash {

// The most text that is read from one header or record.
inline constexpr std::int64_t max_text_bytes = 1 << 20;

// Lower case, with '\n' for '\r', a space for other control characters and '?' outside ASCII. Offsets are kept.
std::string plain_text(std::string bytes);

// Removes spaces, line ends and quotes from both ends of plain text.
std::string_view trim(std::string_view text);

// These take plain text and give the first match, trimmed.
std::optional<std::string_view> value_of_key(std::string_view text, std::string_view key);
std::optional<std::string_view> value_of_element(std::string_view xml, std::string_view tag);

std::string escape_xml(std::string_view text);

// `name` is for the message. Only integers take a base.
template <class Number, class... Base>
Number parse_number(std::optional<std::string_view> text, std::string_view name, Base... base) {
    if (!text) fail(Fault::file, "the header does not state {}", name);
    const char* end = text->data() + text->size();
    Number number{};
    const auto result = std::from_chars(text->data() + int(text->starts_with('+')), end, number, base...);
    require_of_file(result.ec == std::errc() && result.ptr == end && std::isfinite(number),
                    "the header gives {} as '{:.40}', which is out of range or not a number", name, *text);
    return number;
}

std::uint32_t parse_checksum(std::optional<std::string_view> text, std::string_view name);

// A plaquette as a header states it, normalised to 1.
struct StatedPlaquette {
    double value = 0;
    double rounding = 0; // one unit in the last digit
};

// From a line "plaquette = ...".
std::optional<StatedPlaquette> find_plaquette(std::string_view text);

} // namespace qslash

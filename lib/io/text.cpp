#include "io/text.hpp"

#include <algorithm>

namespace qslash {
namespace {

// Removes the text up to and including the separator, and returns what was before it.
std::string_view take_until(std::string_view& text, char separator) {
    const auto front = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(front.size() + 1, text.size()));
    return front;
}

} // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view padding = " \n\"'";
    text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
    return text.substr(0, text.find_last_not_of(padding) + 1);
}

// Not std::tolower, which depends on the host's locale.
std::string plain_text(std::string bytes) {
    for (char& c : bytes) {
        if (std::uint8_t(c) > '~') c = '?';
        if (c >= 'A' && c <= 'Z') c = char(c - 'A' + 'a');
        if (c < ' ') c = c == '\n' || c == '\r' ? '\n' : ' ';
    }
    return bytes;
}

std::optional<std::string_view> value_of_key(std::string_view text, std::string_view key) {
    while (!text.empty()) {
        auto line = take_until(text, '\n');
        if (trim(take_until(line, '=')) == key && !trim(line).empty()) return trim(line);
    }
    return std::nullopt;
}

std::optional<std::string_view> value_of_element(std::string_view xml, std::string_view tag) {
    while (!xml.empty()) {
        auto element = take_until(xml, '<');
        const auto opening = trim(take_until(element, '>'));
        if (opening.substr(0, opening.find_first_of(" \n")) == tag) return trim(element);
    }
    return std::nullopt;
}

std::string escape_xml(std::string_view text) {
    std::string xml;
    for (const char c : text) {
        if (c == '&' || c == '<' || c == '>')
            xml += c == '&' ? "&amp;" : c == '<' ? "&lt;" : "&gt;";
        else // XML has no way to write most control characters
            xml += std::uint8_t(c) < ' ' && c != '\n' && c != '\t' ? ' ' : c;
    }
    return xml;
}

std::uint32_t parse_checksum(std::optional<std::string_view> text, std::string_view name) {
    if (text && text->starts_with("0x")) text->remove_prefix(2);
    return parse_number<std::uint32_t>(text, name, 16);
}

std::optional<StatedPlaquette> find_plaquette(std::string_view text) {
    auto number = value_of_key(text, "plaquette");
    if (!number) return std::nullopt;
    const auto value = parse_number<double>(number, "the plaquette");
    const auto mantissa = take_until(*number, 'e');
    const double exponent = number->empty() ? 0 : parse_number<int>(number, "the plaquette's exponent");
    const auto point = mantissa.find('.');
    const double decimals = point == std::string_view::npos ? 0 : double(mantissa.size() - point - 1);
    // A short number such as "1" has lost its trailing zeros; it is not that coarse.
    return StatedPlaquette{value, std::min(std::pow(10.0, exponent - decimals), 1e-4)};
}

} // namespace qslash

#include "parse.hpp"

#include "failure.hpp"

#include <charconv>
#include <cmath>

namespace command {
namespace {

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// The whole text as one finite number.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
    text = trim(text);
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
    return value;
}

template <class Integer>
Integer parse_integer(std::string_view flag, std::string_view text, Integer least) {
    const auto value = to_number<Integer>(text);
    if (!value || *value < least)
        fail("{}: '{}' is not a whole number from {} to {}", flag, text, least, std::numeric_limits<Integer>::max());
    return *value;
}

std::optional<std::complex<double>> to_complex(std::string_view text) {
    if (!text.ends_with('i') && !text.ends_with('j')) return to_number<double>(text);
    text.remove_suffix(1);
    // The imaginary part starts at the last sign that is not an exponent's.
    size_t start = 0;
    for (size_t k = 1; k < text.size(); ++k)
        if ((text[k] == '+' || text[k] == '-') && text[k - 1] != 'e' && text[k - 1] != 'E') start = k;
    const double sign = text.substr(start).starts_with('-') ? -1 : 1;
    auto size = text.substr(start);
    if (size.starts_with('+') || size.starts_with('-')) size.remove_prefix(1);
    const auto re = start == 0 ? 0.0 : to_number<double>(text.substr(0, start));
    const auto im = trim(size).empty() ? 1.0 : to_number<double>(size);
    if (!re || !im) return std::nullopt;
    return std::complex(*re, sign * *im);
}

} // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (size_t start = 0; start <= text.size();) {
        const size_t end = std::min(text.find_first_of(separators, start), text.size());
        pieces.push_back(trim(text.substr(start, end - start)));
        start = end + 1;
    }
    return pieces;
}

double parse_real(std::string_view flag, std::string_view text) {
    const auto value = to_number<double>(text);
    if (!value) fail("{}: '{}' is not a finite number such as 0.15 or 1e-10", flag, text);
    return *value;
}

int parse_count(std::string_view flag, std::string_view text) { return parse_integer(flag, text, 0); }
int parse_positive(std::string_view flag, std::string_view text) { return parse_integer(flag, text, 1); }
uint64_t parse_seed(std::string_view flag, std::string_view text) { return parse_integer<uint64_t>(flag, text, 0); }

std::complex<double> parse_complex(std::string_view flag, std::string_view text) {
    const auto value = to_complex(trim(text));
    if (!value) fail("{}: '{}' is not a finite number such as -1 or 0.6+0.8i", flag, text);
    return *value;
}

Extents parse_extents(std::string_view flag, std::string_view text) {
    const auto pieces = split(text, "xX,");
    if (pieces.size() != 4)
        fail("{}: '{}' is not four whole numbers for x, y, z and t, joined by x or commas", flag, text);
    Extents extents{};
    for (int mu = 0; mu < 4; ++mu) extents[mu] = parse_count(flag, pieces[mu]);
    return extents;
}

std::array<bool, 4> parse_directions(std::string_view flag, std::string_view text) {
    if (text.find_first_not_of("xyzt,") != std::string_view::npos)
        fail("{}: '{}' is not a set of directions such as xyzt or t", flag, text);
    std::array<bool, 4> chosen{};
    for (int mu = 0; mu < 4; ++mu) chosen[mu] = text.contains("xyzt"[mu]);
    return chosen;
}

std::string parse_path(std::string_view flag, std::string_view text) {
    if (text.empty()) fail("{} is empty", flag);
    return std::string(text);
}

} // namespace command

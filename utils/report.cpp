#include "report.hpp"

#include "names.hpp"
#include "ranks.hpp"

#include <nlohmann/json.hpp>

namespace command {
namespace {

std::string readable(const std::string& key, const Json& value) {
    if (value.is_null()) return "none";
    if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
    if (value.is_string()) return value.get<std::string>();
    if (value.is_number_float()) return fmt::format("{:.{}g}", value.get<double>(), key == "plaquette" ? 15 : 3);
    if (value.is_primitive()) return value.dump();
    std::vector<std::string> entries;
    for (const auto& [name, entry] : value.items())
        entries.push_back((value.is_object() ? name + " " : "") + readable(name, entry));
    return fmt::format("{}", fmt::join(entries, key == "lattice" || key == "grid" ? "x" : ", "));
}

void print_correlator(const Json& pion) {
    print_line(stdout, fmt::format("\n{:>4}  {:>18}", "t", "pion C(t)"));
    for (size_t t = 0; t < pion.size(); ++t)
        print_line(stdout, fmt::format("{:4}  {:18.10e}", t, pion[t].get<double>()));
}

double billions_per_second(double count, double seconds) { return seconds > 0 ? 1e-9 * count / seconds : 0; }

} // namespace

void print_line(std::FILE* stream, const std::string& line) {
    if (!is_root()) return;
    fmt::print(stream, "{}\n", line);
    std::fflush(stream);
}

void print_json(const Json& report) {
    // A path need not be UTF-8.
    print_line(stdout, report.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_report(const CommonOptions& options, Json report, const Profile& profile) {
    if (options.json) {
        if (options.profile) report["profile"] = describe(profile);
        return print_json(report);
    }
    for (const auto& [key, value] : report.items())
        if (key != "pion") print_line(stdout, fmt::format("{:<18} {}", key, readable(key, value)));
    if (report.contains("pion")) print_correlator(report["pion"]);
    print_profile(stdout, profile);
}

void print_profile(std::FILE* stream, const Profile& profile) {
    if (profile.empty()) return;
    print_line(stream, fmt::format("\n{:<48} {:>9} {:>10} {:>10} {:>9} {:>9}", "kernel", "calls", "seconds", "us/call",
                                   "GB/s", "GFLOP/s"));
    for (const auto& kernel : profile)
        print_line(stream, fmt::format("{:<48} {:9} {:10.4f} {:10.1f} {:9.1f} {:9.1f}", kernel.name, kernel.calls,
                                       kernel.seconds, 1e6 * kernel.seconds / double(kernel.calls),
                                       billions_per_second(kernel.bytes, kernel.seconds),
                                       billions_per_second(kernel.flops, kernel.seconds)));
}

Json describe(const Lattice& lattice) {
    return {{"lattice", lattice.extents},
            {"grid", lattice.info.grid},
            {"backend", name_of(lattice.info.backend)},
            {"device", std::string(lattice.info.device)}};
}

Json describe(const Profile& profile) {
    Json kernels = Json::array();
    for (const auto& kernel : profile)
        kernels.push_back({{"kernel", std::string(kernel.name)},
                           {"calls", kernel.calls},
                           {"seconds", kernel.seconds},
                           {"gb_per_second", billions_per_second(kernel.bytes, kernel.seconds)},
                           {"gflop_per_second", billions_per_second(kernel.flops, kernel.seconds)}});
    return kernels;
}

Json describe(const std::vector<qslash_result>& results) {
    const qslash_result& first = results.front();
    int iterations = 0, fallen_back = 0;
    double residual = 0;
    qslash_method final_method = first.method;
    qslash_precision final_precision = first.precision;
    for (const auto& column : results) {
        iterations = std::max(iterations, column.iterations);
        residual = std::max(residual, column.residual);
        if (column.final_method != column.method || column.final_precision != column.precision) ++fallen_back;
        if (column.final_method != column.method) final_method = column.final_method;
        final_precision = std::max(final_precision, column.final_precision);
    }
    const Json fallback = {
        {"solver", name_of(final_method)}, {"precision", name_of(final_precision)}, {"columns", fallen_back}};
    return {{"solver", name_of(first.method)},
            {"precision", name_of(first.precision)},
            {"fallback", fallen_back > 0 ? fallback : Json()},
            {"iterations", iterations},
            {"residual", residual}};
}

void Progress::update(const std::string& line) {
    constexpr double interval_seconds = 3;
    if (MPI_Wtime() - last < interval_seconds) return;
    last = MPI_Wtime();
    print_line(stderr, line);
}

} // namespace command

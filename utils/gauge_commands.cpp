// qslash info and qslash generate.
#include "gauge.hpp"
#include "names.hpp"
#include "ranks.hpp"
#include "report.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

namespace command {
namespace {

qslash_file_format format_from_name(const std::string& path) {
    const std::string name = std::filesystem::path(path).filename().string();
    return name.starts_with("nersc") || name.ends_with(".nersc") ? QSLASH_FILE_NERSC : QSLASH_FILE_ILDG;
}

} // namespace

ExitStatus info(const Options& options) {
    const qslash_file_info file = probe_file(options.gauge.source, options.common.lattice);
    const Lattice lattice(options.common, std::to_array(file.lattice));
    const Gauge gauge(lattice.context);
    check(qslash_gauge_read(gauge, options.gauge.source.c_str()));
    print_report(options.common,
                 {{"format", std::string(file.format)},
                  {"lattice", lattice.extents},
                  {"bits", file.bits},
                  {"plaquette", plaquette(gauge)},
                  {"checksum_verified", file.has_checksum != 0},
                  {"plaquette_verified", file.has_plaquette != 0}},
                 lattice.profile());
    return success;
}

ExitStatus generate(const Options& options) {
    require_writable(options.output);
    const qslash_file_format format = options.format.value_or(format_from_name(options.output));
    const Configuration configuration(options.common, options.gauge);
    configuration.fill();
    check(qslash_gauge_write(configuration.gauge, options.output.c_str(), format));
    Json report = describe(configuration.lattice);
    report.update(
        {{"plaquette", plaquette(configuration.gauge)}, {"format", name_of(format)}, {"output", options.output}});
    print_report(options.common, std::move(report), configuration.lattice.profile());
    return success;
}

} // namespace command

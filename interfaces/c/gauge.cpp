// Gauge fields and files.
#include "handles.hpp"
#include "io/files.hpp"

using namespace qslash;

namespace {

std::unique_ptr<double[]> host_links(const Lattice& lattice) {
    std::unique_ptr<double[]> links;
    lattice.comm.together([&] { links = std::make_unique_for_overwrite<double[]>(72 * volume(lattice.grid.local)); });
    return links;
}

} // namespace

qslash_status qslash_gauge_create(qslash_context context, qslash_gauge* gauge) {
    return guarded(context, {gauge}, [&] {
        *gauge = nullptr;
        *gauge = new qslash_gauge_s{*context, std::make_shared<Gauge>(*context->lattice)};
    });
}

qslash_status qslash_gauge_load(qslash_gauge gauge, const double* links) {
    return guarded(gauge, {links}, [&] {
        const MatrixField field(*gauge->lattice);
        field.load(links);
        gauge->gauge->replace(field);
    });
}

qslash_status qslash_gauge_store(qslash_gauge gauge, double* links) {
    return guarded(gauge, {links}, [&] { gauge->gauge->field().store(links); });
}

qslash_status qslash_gauge_formula(qslash_gauge gauge, uint64_t seed) {
    return guarded(gauge, {}, [&] {
        gauge->gauge->fill_formula(seed);
        gauge->lattice->backend.synchronize();
    });
}

qslash_status qslash_gauge_heatbath(qslash_gauge gauge, double beta, uint64_t seed, int first_sweep, int sweeps) {
    return guarded(gauge, {}, [&] {
        gauge->gauge->heatbath(beta, seed, first_sweep, sweeps);
        gauge->lattice->backend.synchronize();
    });
}

qslash_status qslash_gauge_plaquette(qslash_gauge gauge, double* result) {
    return guarded(gauge, {result}, [&] { *result = plaquette(gauge->gauge->field()); });
}

void qslash_gauge_destroy(qslash_gauge* gauge) { destroy(gauge); }

qslash_status qslash_file_probe(MPI_Comm comm, const char* path, const int* lattice, qslash_file_info* info) {
    return guarded([&] {
        require(path != nullptr && info != nullptr, "an argument is NULL");
        std::optional<Extents> extents;
        if (lattice != nullptr) std::copy_n(lattice, 4, extents.emplace().begin());
        const GaugeFileInfo found = probe_gauge_file(Communicator(comm), path, extents);
        *info = {{}, {}, found.bits, found.has_checksum, found.plaquette.has_value()};
        found.format.copy(info->format, sizeof info->format - 1);
        std::ranges::copy(found.lattice, info->lattice);
    });
}

qslash_status qslash_gauge_read(qslash_gauge gauge, const char* path) {
    return guarded(gauge, {path}, [&] {
        const auto links = host_links(*gauge->lattice);
        const GaugeFileInfo info = read_gauge_file(gauge->lattice->grid, path, links.get());
        const MatrixField field(*gauge->lattice);
        field.load(links.get());
        verify_plaquette(info, path, plaquette(field));
        gauge->gauge->replace(field);
    });
}

qslash_status qslash_gauge_write(qslash_gauge gauge, const char* path, qslash_file_format format) {
    return guarded(gauge, {path}, [&] {
        require(unsigned(format) <= QSLASH_FILE_NERSC, "the file format, {}, is unknown", int(format));
        const MatrixField& field = gauge->gauge->field();
        const auto links = host_links(*gauge->lattice);
        field.store(links.get());
        (format == QSLASH_FILE_ILDG ? write_ildg : write_nersc)(gauge->lattice->grid, path, links.get(),
                                                                plaquette(field));
    });
}

qslash_status qslash_scidac_write(qslash_context context, const char* path, const double* data, int components,
                                  int records, const char* description) {
    return guarded(context, {path, data}, [&] {
        write_scidac(context->lattice->grid, path, data, components, records,
                     description != nullptr ? description : "");
    });
}

qslash_status qslash_scidac_read(qslash_context context, const char* path, double* data, int components, int records) {
    return guarded(context, {path, data},
                   [&] { read_scidac(context->lattice->grid, path, data, components, records); });
}

// Gauge fields and files.
#include "gauge/smear.hpp"
#include "handles.hpp"
#include "io/files.hpp"

#include <cmath>

using namespace qslash;

namespace {

std::unique_ptr<double[]> host_links(const Lattice& lattice) {
    std::unique_ptr<double[]> links;
    lattice.comm.together([&] { links = std::make_unique_for_overwrite<double[]>(72 * volume(lattice.grid.local)); });
    return links;
}

LinkPhases folded_phases(const HostLayout& layout) {
    LinkPhases phases{.staggered = layout.links.staggered_phases != 0};
    for (int mu = 0; mu < 4; ++mu) phases.boundary[mu] = {layout.links.boundary[mu][0], layout.links.boundary[mu][1]};
    return phases;
}

// An exchange beforehand gets the halo's buffers, so that memory cannot run out with the links half changed.
template <class Change>
void change_in_place(Gauge& gauge, const Change& change) {
    gauge.field().exchange();
    change();
    gauge.lattice().backend.synchronize();
}

} // namespace

qslash_status qslash_gauge_create(qslash_context context, qslash_gauge* gauge) {
    return create(gauge, context, {}, {},
                  [&] { return qslash_gauge_s{*context, std::make_shared<Gauge>(*context->lattice)}; });
}

qslash_status qslash_gauge_load(qslash_gauge gauge, const void* links) {
    return guarded(gauge, {links}, [&] {
        const MatrixField field(*gauge->lattice);
        field.load(links, gauge->lattice->host, folded_phases(gauge->lattice->host));
        gauge->gauge->replace(field);
    });
}

qslash_status qslash_gauge_store(qslash_gauge gauge, void* links) {
    return guarded(gauge, {links}, [&] {
        gauge->gauge->field().store(links, gauge->lattice->host, folded_phases(gauge->lattice->host));
    });
}

qslash_status qslash_gauge_formula(qslash_gauge gauge, uint64_t seed) {
    return guarded(gauge, {}, {{"seed", seed}},
                   [&] { change_in_place(*gauge->gauge, [&] { gauge->gauge->fill_formula(seed); }); });
}

qslash_status qslash_gauge_heatbath(qslash_gauge gauge, double beta, uint64_t seed, int first_sweep, int sweeps) {
    return guarded(gauge, {}, {{"beta", beta}, {"seed", seed}, {"first_sweep", first_sweep}, {"sweeps", sweeps}}, [&] {
        change_in_place(*gauge->gauge, [&] { gauge->gauge->heatbath(beta, seed, first_sweep, sweeps); });
    });
}

qslash_status qslash_gauge_smear(qslash_gauge gauge, const qslash_paths* paths, qslash_gauge fat, qslash_gauge lng) {
    return guarded(gauge, {paths, fat}, {{"paths", values_of(paths, 1)}, {"fat", fat}, {"lng", lng}}, [&] {
        require(fat->lattice == gauge->lattice && (lng == nullptr || lng->lattice == gauge->lattice),
                "the smeared links belong to another context");
        require(fat != lng, "the fat and long links are the same field");
        for (const double weight :
             {paths->link, paths->three_staple, paths->five_staple, paths->seven_staple, paths->lepage, paths->naik})
            require(std::isfinite(weight), "the weight of a path is {}; it must be finite", weight);
        const Geometry& g = gauge->lattice->geometry;
        for (int mu = 0; mu < 4 && lng != nullptr; ++mu)
            require(!g.partitioned[mu] || g.extent[mu] >= 4, "the local extent in {} is too thin for long links",
                    direction_name[mu]);
        const MatrixField u = gauge->gauge->field(), smeared = fat_links(u, *paths);
        if (lng != nullptr) lng->gauge->replace(long_links(u, paths->naik));
        fat->gauge->replace(smeared);
        gauge->lattice->backend.synchronize();
    });
}

qslash_status qslash_gauge_project(qslash_gauge gauge) {
    return guarded(gauge, {}, [&] { change_in_place(*gauge->gauge, [&] { gauge->gauge->project(); }); });
}

qslash_status qslash_gauge_plaquette(qslash_gauge gauge, double* result) {
    return guarded(gauge, {result}, [&] { *result = plaquette(gauge->gauge->field()); });
}

qslash_status qslash_gauge_plaquette_parts(qslash_gauge gauge, double* spatial, double* temporal) {
    return guarded(gauge, {spatial, temporal},
                   [&] { std::tie(*spatial, *temporal) = plaquette_parts(gauge->gauge->field()); });
}

void qslash_gauge_destroy(qslash_gauge* gauge) { destroy(gauge); }

qslash_status qslash_file_probe(MPI_Comm parent, const char* path, const int* lattice, qslash_file_info* info) {
    return guarded([&] {
        const Communicator comm(parent);
        GaugeFileInfo found;
        comm.call([&] {
            check_arguments(comm, "qslash_file_probe", nullptr, {path, info},
                            {{"path", path}, {"lattice", lattice}, {"lattice", values_of(lattice, 4)}});
            std::optional<Extents> extents;
            if (lattice != nullptr) std::copy_n(lattice, 4, extents.emplace().begin());
            found = probe_gauge_file(comm, path, extents);
        });
        *info = {{}, {}, found.bits, found.has_checksum, found.plaquette.has_value()};
        found.format.copy(info->format, sizeof info->format - 1);
        std::ranges::copy(found.lattice, info->lattice);
    });
}

qslash_status qslash_gauge_read(qslash_gauge gauge, const char* path) {
    return guarded(gauge, {path}, {{"path", path}}, [&] {
        const auto links = host_links(*gauge->lattice);
        const GaugeFileInfo info = read_gauge_file(gauge->lattice->grid, path, links.get());
        const MatrixField field(*gauge->lattice);
        field.load(links.get(), preset_layout(QSLASH_HOST_DEFAULT));
        verify_plaquette(info, path, plaquette(field));
        gauge->gauge->replace(field);
    });
}

qslash_status qslash_gauge_write(qslash_gauge gauge, const char* path, qslash_file_format format) {
    return guarded(gauge, {path}, {{"path", path}, {"format", format}}, [&] {
        require(unsigned(format) <= QSLASH_FILE_NERSC, "the file format, {}, is unknown", int(format));
        const MatrixField& field = gauge->gauge->field();
        const auto links = host_links(*gauge->lattice);
        field.store(links.get(), preset_layout(QSLASH_HOST_DEFAULT));
        (format == QSLASH_FILE_ILDG ? write_ildg : write_nersc)(gauge->lattice->grid, path, links.get(),
                                                                plaquette(field));
    });
}

qslash_status qslash_scidac_write(qslash_context context, const char* path, const double* data, int components,
                                  int records, const char* description) {
    return guarded(context, {path, data}, {{"path", path}, {"components", components}, {"records", records}}, [&] {
        write_scidac(context->lattice->grid, path, data, components, records,
                     description != nullptr ? description : "");
    });
}

qslash_status qslash_scidac_read(qslash_context context, const char* path, double* data, int components, int records) {
    return guarded(context, {path, data}, {{"path", path}, {"components", components}, {"records", records}},
                   [&] { read_scidac(context->lattice->grid, path, data, components, records); });
}

// openQCD: the extents t, x, y, z, the plaquette times 3, and then for each odd site, z fastest, the eight links that
// touch it: U_mu(x) and U_mu(x - mu) for mu = t, x, y, z. Little-endian doubles, with no magic number and no checksum.
#include "io/formats.hpp"

#include <algorithm>

namespace qslash {
namespace {

constexpr std::array<int, 4> file_directions = {3, 0, 1, 2};

// The odd sites as a lattice of their own, fastest direction first.
Extents odd_sites(const Extents& l) { return {l[2] / 2, l[1], l[0], l[3]}; }

// Local extents are even, so local and global parities agree.
int parity(const Extents& x) { return (x[0] + x[1] + x[2] + x[3]) % 2; }

double* link_at(double* links, std::int64_t site, int mu) { return links + (4 * site + mu) * reals_per_link; }

// The links that enter a block from below were wrapped round to its top face. They belong on the rank below.
void pass_face_down(const ProcessGrid& grid, double* links, int mu) {
    Extents face = grid.local;
    face[mu] = 1;
    std::vector<double*> misplaced;
    std::vector<std::array<double, reals_per_link>> sent, received;
    grid.comm.together([&] {
        for (std::int64_t site = 0; site < volume(face); ++site) {
            Extents x = coordinates_of(site, face);
            x[mu] = grid.local[mu] - 1;
            if (parity(x) == 0) misplaced.push_back(link_at(links, site_at(x, grid.local), mu));
        }
        sent.resize(misplaced.size());
        received.resize(misplaced.size());
    });
    for (std::size_t k = 0; k < sent.size(); ++k) std::copy_n(misplaced[k], reals_per_link, sent[k].begin());
    grid.pass(mu, -1, sent.data(), received.data(), sent.size() * sizeof sent[0]);
    for (std::size_t k = 0; k < sent.size(); ++k) std::ranges::copy(received[k], misplaced[k]);
}

} // namespace

std::optional<Header> parse_openqcd(const File& file, const std::string& start) {
    constexpr int plaquette_at = 16, links_at = 24;
    constexpr auto order = std::endian::little;
    Header header{.format = Format::openqcd, .payload = {.offset = links_at, .byte_order = order}};
    for (std::size_t k = 0; k < 4; ++k) header.lattice[file_directions[k]] = load_number<int>(&start[4 * k], order);
    // Four small even numbers are the only signature.
    if (!std::ranges::all_of(header.lattice, [](int l) { return l > 0 && l <= 1 << 20 && l % 2 == 0; }))
        return std::nullopt;
    check_file_size(file, header);
    const auto plaquette = load_number<double>(&start[plaquette_at], order);
    require_of_file(std::isfinite(plaquette), "the header gives the plaquette as NaN or infinity");
    header.plaquette = StatedPlaquette{plaquette / 3};
    header.payload.reals_per_site *= 2;
    return header;
}

void read_openqcd_links(const ProcessGrid& grid, const std::string& path, const Payload& payload, double* links) {
    const Block block{odd_sites(grid.global), odd_sites(grid.local), odd_sites(grid.origin)};
    read_payload(grid.comm, path, payload, block, [&](std::int64_t odd_site, const double* reals) {
        const auto [half_z, y, x, t] = coordinates_of(odd_site, block.local);
        Extents here = {x, y, 2 * half_z, t};
        here[2] += 1 - parity(here);
        for (const int mu : file_directions) {
            Extents behind = here;
            behind[mu] = (here[mu] + grid.local[mu] - 1) % grid.local[mu];
            for (const Extents& from : {here, behind}) {
                std::copy_n(reals, reals_per_link, link_at(links, site_at(from, grid.local), mu));
                reals += reals_per_link;
            }
        }
    });
    for (int mu = 0; mu < 4; ++mu)
        if (grid.ranks[mu] > 1) pass_face_down(grid, links, mu);
}

} // namespace qslash

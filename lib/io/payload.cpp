#include "io/payload.hpp"

#include <algorithm>
#include <cmath>
#include <vector>
#include <zlib.h>

namespace qslash {
namespace {

// Large enough for a parallel file system, and small enough to stay in cache.
constexpr std::int64_t chunk_bytes = 4 << 20;

// What one pass over the sites finds. The parts from threads and ranks combine in any order.
struct Tally {
    std::uint32_t sum = 0, xor29 = 0, xor31 = 0;
    bool finite = true;

    void mix(std::uint32_t word, std::int64_t position) {
        xor29 ^= std::rotl(word, int(position % 29));
        xor31 ^= std::rotl(word, int(position % 31));
    }
    void merge(const Tally& part) {
        sum += part.sum;
        xor29 ^= part.xor29;
        xor31 ^= part.xor31;
        finite = finite && part.finite;
    }
    void merge_ranks(const Communicator& comm) {
        comm.reduce(&sum, 1, MPI_UINT32_T, MPI_SUM);
        for (auto* word : {&xor29, &xor31}) comm.reduce(word, 1, MPI_UINT32_T, MPI_BXOR);
        finite = !comm.any(!finite);
    }
    Checksum checksum(ChecksumKind kind) const {
        return kind == ChecksumKind::nersc ? Checksum{sum, 0} : Checksum{xor29, xor31};
    }
};

#pragma omp declare reduction(merge:Tally : omp_out.merge(omp_in))

// One site's part of the tally, from its bytes in the file and their values.
Tally tally_site(const Payload& payload, std::int64_t global_site, const char* bytes, const double* reals) {
    Tally tally;
    const std::int64_t words = payload.site_bytes() / 4;
    const auto word = [&](std::int64_t k) { return load_number<std::uint32_t>(bytes + 4 * k, payload.byte_order); };
    if (payload.checksum_kind == ChecksumKind::nersc)
        for (std::int64_t k = 0; k < words; ++k) tally.sum += word(k);
    if (payload.checksum_kind == ChecksumKind::milc)
        for (std::int64_t k = 0; k < words; ++k) tally.mix(word(k), global_site * words + k);
    if (payload.checksum_kind == ChecksumKind::scidac)
        tally.mix(crc32_z(0, reinterpret_cast<const Bytef*>(bytes), payload.site_bytes()), global_site);
    tally.finite = std::all_of(reals, reals + payload.reals_per_site, [](double x) { return std::isfinite(x); });
    return tally;
}

std::int64_t global_site(const Block& block, std::int64_t site) {
    return site_at(block.origin, block.global) + site_at(coordinates_of(site, block.local), block.global);
}

std::int64_t sites_per_chunk(const Payload& payload, const Block& block) {
    return std::clamp<std::int64_t>(chunk_bytes / payload.site_bytes(), 1, volume(block.local));
}

// Calls transfer(file offset, bytes) for each piece of a chunk that is contiguous in the file.
template <class Transfer>
void for_each_run(const Payload& payload, const Block& block, std::int64_t first, std::int64_t end, char* chunk,
                  Transfer transfer) {
    std::int64_t run = block.local[0];
    for (int mu = 0; mu < 3 && block.local[mu] == block.global[mu]; ++mu) run *= block.local[mu + 1];
    const std::int64_t size = payload.site_bytes();
    for (std::int64_t site = first, count = 0; site < end; site += count) {
        count = std::min(run - site % run, end - site);
        transfer(payload.offset + global_site(block, site) * size,
                 std::span(chunk + (site - first) * size, count * size));
    }
}

Tally read_block(const File& file, const Payload& payload, const Block& block, const SiteSink& sink, int threads) {
    const std::int64_t step = sites_per_chunk(payload, block), n = payload.reals_per_site;
    std::vector<char> chunk(step * payload.site_bytes());
    std::vector<double> values(step * n);
    Tally tally;
    for (std::int64_t first = 0; first < volume(block.local); first += step) {
        const std::int64_t end = std::min(first + step, volume(block.local));
        for_each_run(payload, block, first, end, chunk.data(),
                     [&](std::int64_t offset, std::span<char> bytes) { file.read(offset, bytes); });
#pragma omp parallel for num_threads(threads) reduction(merge : tally)
        for (std::int64_t site = first; site < end; ++site) {
            const char* bytes = &chunk[(site - first) * payload.site_bytes()];
            double* reals = &values[(site - first) * n];
            for (std::int64_t k = 0; k < n; ++k)
                reals[k] = payload.bits == 32 ? load_number<float>(bytes + 4 * k, payload.byte_order)
                                              : load_number<double>(bytes + 8 * k, payload.byte_order);
            tally.merge(tally_site(payload, global_site(block, site), bytes, reals));
            sink(site, reals);
        }
    }
    return tally;
}

Tally write_block(const File& file, const Payload& payload, const Block& block, const double* data, int threads) {
    const std::int64_t step = sites_per_chunk(payload, block), n = payload.reals_per_site;
    std::vector<char> chunk(step * payload.site_bytes());
    Tally tally;
    for (std::int64_t first = 0; first < volume(block.local); first += step) {
        const std::int64_t end = std::min(first + step, volume(block.local));
#pragma omp parallel for num_threads(threads) reduction(merge : tally)
        for (std::int64_t site = first; site < end; ++site) {
            char* bytes = &chunk[(site - first) * payload.site_bytes()];
            for (std::int64_t k = 0; k < n; ++k) store_big_endian(bytes + 8 * k, data[site * n + k]);
            tally.merge(tally_site(payload, global_site(block, site), bytes, data + site * n));
        }
        for_each_run(payload, block, first, end, chunk.data(), [&](std::int64_t offset, std::span<char> bytes) {
            file.write(offset, {bytes.data(), bytes.size()});
        });
    }
    return tally;
}

} // namespace

void read_payload(const Communicator& comm, const std::string& path, Payload payload, const Block& block,
                  const SiteSink& sink) {
    Tally tally;
    const auto read = [&] {
        comm.together([&] { tally = read_block(File(path), payload, block, sink, comm.threads()); });
        tally.merge_ranks(comm);
        return tally.checksum(payload.checksum_kind);
    };
    const Checksum found = read();
    bool matches = found == payload.checksum;
    if (!matches && payload.byte_order_is_guess) {
        payload.byte_order = std::endian::little;
        matches = read() == payload.checksum;
    }
    const auto hex = [&](const Checksum& sum) {
        return payload.checksum_kind == ChecksumKind::nersc ? fmt::format("{:08x}", sum[0])
                                                            : fmt::format("{:08x} {:08x}", sum[0], sum[1]);
    };
    require_of_file(matches, "the file is damaged: it states the checksum {}, but its data give {}",
                    hex(payload.checksum), hex(found));
    require_of_file(tally.finite, "the data hold NaN or infinity");
}

Checksum append_payload(const ProcessGrid& grid, NewFile& out, const double* data, std::int64_t reals_per_site,
                        ChecksumKind kind) {
    Payload payload{.reals_per_site = reals_per_site, .checksum_kind = kind};
    payload.offset = out.reserve(volume(grid.global) * payload.site_bytes());
    Tally tally;
    grid.comm.together([&] { tally = write_block(out.file(), payload, block_of(grid), data, grid.comm.threads()); });
    tally.merge_ranks(grid.comm);
    require(tally.finite, "the data to write hold NaN or infinity");
    return tally.checksum(kind);
}

} // namespace qslash

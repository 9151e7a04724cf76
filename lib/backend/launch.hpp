// What host code and kernels share. A kernel is a plain struct of arguments with an `execute` overload in a
// *.kernels.cpp file, which is compiled once for each target.
#pragma once

#include "base/complex.hpp"

#include <cstddef>
#include <cstdint>

namespace qslash {

enum class Target { portable, avx2, avx512, cuda };

// Fields hold whole warps and whole SIMD vectors.
inline constexpr int site_padding = 32;
constexpr int padded(int sites) { return (sites + site_padding - 1) / site_padding * site_padding; }

// The most slices of a column, and the most members of a batch that a CPU thread works on at once.
inline constexpr int max_members = 64;

// Fields are stored in blocks of this many sites, for words of 4 or 8 bytes.
constexpr int block_sites(Target target, int word_bytes) {
    return target == Target::cuda ? 32 : (16 << int(target)) / word_bytes;
}

// One value for each column, in back-end memory: often a member of an array of structs.
template <class T>
struct PerColumn {
    const T* first = nullptr;
    unsigned stride = 0; // in bytes

    QS_FN explicit operator bool() const { return first != nullptr; }
    QS_FN const T* of(int column) const {
        return reinterpret_cast<const T*>(reinterpret_cast<const char*>(first) + unsigned(column) * stride);
    }
};

// value, times a number for each column if there is a table. Tables let a solver run with no help from the host.
struct Coefficient {
    Coefficient(double constant = 0) : value(constant) {}
    Coefficient(PerColumn<Complex64> numbers, double factor = 1) : value(factor), table(numbers) {}

    QS_FN Complex64 of(int column, int k = 0) const {
        return table ? value * table.of(column)[k] : Complex64{value, 0};
    }

    double value;
    PerColumn<Complex64> table;
};

// A constant kept in both precisions, so that kernels need not convert it.
struct Number {
    Number(double value = 0) : fp64(value), fp32(float(value)) {}
    double fp64;
    float fp32;
};

// Division of numbers below 2^31 by a constant, without a divide instruction.
struct Divisor {
    Divisor(int d = 1) : value(d), inverse(1.0 / d) {
        while ((std::int64_t(1) << shift) < d) ++shift;
        multiplier = unsigned((((std::uint64_t(1) << shift) - d) << 32) / d + 1);
    }
    int value, shift = 0;
    unsigned multiplier;
    double inverse;
};

// The work of a launch: every site of every slice of every column that is not skipped.
struct Domain {
    int sites = 0, slices = 1, columns = 1;
    PerColumn<int> skip = {};
    bool coupled = false;      // the slices of a site exchange data
    int nz = 1, nt = 1;        // the sites are nz * nt planes, which may be tiled
    const int* list = nullptr; // if given, the kernel does nothing on other sites, and a GPU visits only these
    int listed = 0;
    bool ahead = false; // it has nothing to do with sums, or with a solver's scalars but the skip flags
    bool small = false; // it leaves the cache much as it was, so the next launch still starts where the last ended
};

// How the work is cut up. The autotuner chooses it for stencils, and it never changes a result.
struct Shape {
    int lanes = 32;     // GPU: consecutive sites in a group
    int members = 1;    // slices and columns that work on a site together
    int per_thread = 1; // GPU: how many of those a thread takes
    int groups = 4;     // GPU: groups of a block within a plane
    int tile_z = 1;     // GPU: planes of a block in z
    int tile_t = 1;     // GPU: and in t
    int slabs = 1;      // z is cut into slabs, each run through all t before the next, so that neighbours stay in cache
    int shared_kb = 0;  // GPU: the least shared memory of a block, which limits how many run at once

    bool operator==(const Shape&) const = default;
};

// This leaves a GPU thread 128 registers in single precision, 168 if it takes several members, and 255 in double.
constexpr int max_block_threads(int real_bytes, int per_thread) {
    return real_bytes == 8 ? 256 : per_thread > 1 ? 384 : 512;
}

struct Launch {
    Domain domain;
    Shape shape;
    bool reverse = false;       // start with the sites that the last launch left in cache
    void* stream = nullptr;     // GPU
    int threads = 1;            // CPU
    bool after_scalars = false; // GPU: the last launch was on columns alone, and has touched no field
};

template <Target target, class Kernel>
void run(const Kernel& kernel, const Launch& launch);

// Sums in back-end memory. Terms are split into limbs and added to integer bins, so their order does not matter.
struct SumView {
    static constexpr int limb_bits = 26, bins = 96;
    static constexpr int not_finite = bins - 1; // the bin that counts infinities and NaNs
    static constexpr int max_count = 3;

    std::int64_t* data = nullptr;
    int count = 0;    // sums in each column
    int replicas = 1; // copies of the bins, to keep threads apart

    QS_FN explicit operator bool() const { return data != nullptr; }
    QS_FN std::int64_t* of(int column, int k, int replica = 0) const {
        return data + (std::ptrdiff_t(column * count + k) * replicas + replica) * bins;
    }
};

} // namespace qslash

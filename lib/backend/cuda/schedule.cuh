// Kernels on a GPU: a thread takes one site of one or a few members of the batch. In a block, x runs over a group of
// consecutive sites, y over members and z over the groups of a tile.
#pragma once

#include "backend/cuda/lane.cuh"

#include <algorithm>
#include <bit>

namespace qslash {
inline namespace QS_TARGET {

// A kernel may start while the one before it is finishing, which hides the time that a launch takes. It must call this
// before it touches what that one touches, and before it ends.
QS_INLINE void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

// What a thread moves through shared memory at once. It never spans two chiralities.
template <class Real>
struct alignas(sizeof(Real) == 2 ? 8 : 16) Piece : Vector<sizeof(Real) == 8 ? 1 : 2, Real> {};

// Pieces between the rows of shared memory. The offset keeps two groups of lanes in different banks.
template <class Real>
QS_FN int shared_row(int threads) {
    constexpr int across_banks = 128 / sizeof(Piece<Real>);
    return (threads + across_banks - 1) / across_banks * across_banks + across_banks / 2;
}

template <class Real, int per_thread = 1>
struct Team {
    using Index = int;

    // Something that each member has.
    template <class T>
    struct Each {
        QS_INLINE T& operator[](const Member& member) { return values[member.index]; }
        T values[per_thread];
    };

    int site, slices;
    Member members[per_thread];
    PerColumn<int> unsettled; // the skip flags, if the kernel that sets them may still be running

    QS_INLINE int sites() const { return site; }

    // A hop does not wait for a solver's scalars before it starts. It must call this before it reads one, or writes.
    QS_INLINE Team with_scalars() const {
        Team team = *this;
        if (unsettled) {
            await_previous_kernel();
            QS_UNROLL
            for (Member& m : team.members) m.idle |= *unsettled.of(m.column) != 0;
        }
        return team;
    }

    template <class F>
    QS_INLINE void each(F&& f) const {
        QS_UNROLL
        for (int i = 0; i < per_thread; ++i) f(Member{members[i].column, members[i].slice, i, members[i].idle});
    }

    // Cuts v into pieces, and calls f(first component, pointer to slice 0, stride of slices) for each piece of each
    // column. The threads of a site's slices share out the pieces. Barriers do not wait for threads that have returned.
    template <int N, class F>
    QS_INLINE void along_slices(Each<Vector<N, Real>>& v, F&& f) const {
        using Piece = Piece<Real>;
        constexpr int width = sizeof(Piece) / sizeof(Complex<Real>);
        extern __shared__ uint4 shared[];
        const int row = shared_row<Real>(per_thread * blockDim.x * blockDim.y * blockDim.z), step = blockDim.x;
        const int slice = members[0].slice;
        auto* mine = reinterpret_cast<Piece*>(shared) + threadIdx.x +
                     per_thread * step * (threadIdx.y + blockDim.y * threadIdx.z);
        each([&](const Member& m) {
            QS_UNROLL
            for (int i = 0; i < N / width; ++i) {
                Piece piece;
                QS_UNROLL
                for (int k = 0; k < width; ++k) piece[k] = v[m][width * i + k];
                mine[i * row + m.index * step] = piece;
            }
        });
        __syncthreads();
#pragma unroll 1
        for (int i = unsigned(slice) / per_thread; i < N / width; i += unsigned(slices) / per_thread)
            f(width * i, mine + i * row - slice * step, step);
        __syncthreads();
        each([&](const Member& m) {
            QS_UNROLL
            for (int i = 0; i < N / width; ++i) {
                const Piece piece = mine[i * row + m.index * step];
                QS_UNROLL
                for (int k = 0; k < width; ++k) v[m][width * i + k] = piece[k];
            }
        });
    }

    // Lanes whose terms go to the same bins add their limbs first.
    QS_INLINE void accumulate(const SumView& sums, const Member& m, int k, Real term) const {
        const Limbs limbs(term);
        const unsigned warp = __activemask();
        unsigned lanes_below;
        asm("mov.u32 %0, %%lanemask_lt;" : "=r"(lanes_below));
        auto* bins = reinterpret_cast<unsigned long long*>(sums.of(0, k, (site / 32) & (sums.replicas - 1)));
        int place = m.idle || term == 0 ? -1 : m.column * sums.count * sums.replicas * SumView::bins + limbs.bin;
        for (int next; (next = __reduce_max_sync(warp, place)) >= 0; place = place == next ? -1 : place) {
            QS_UNROLL
            for (int i = 0; i < limbs.count; ++i) {
                const std::int64_t total = __reduce_add_sync(warp, place == next ? limbs.limb[i] : 0);
                if ((warp & lanes_below) == 0) atomicAdd(bins + next + i, total);
            }
        }
    }
};

// *slot = max(*slot, value), for values that are not negative. NaN counts as infinity.
QS_INLINE void raise_to(double* slot, double value) {
    if (isnan(value)) value = INFINITY;
    if (value > __ldcg(slot)) atomicMax(reinterpret_cast<long long*>(slot), __double_as_longlong(value));
}

// A Domain and a Shape, as the numbers that take a thread to its site.
struct Tiling {
    int plane, nz, nt, members;
    int groups_bits, z_bits, t_bits;
    Divisor chunks, slab, slices;
    bool reverse, after_scalars;
    PerColumn<int> skip;
    const int* list;
};

template <class... Parameters, class... Args>
void start_kernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, int shared, const Launch& launch,
                  const Args&... args) {
    // The allowance belongs to the kernel, which other threads launch too. So it is always the largest.
    if (int device = 0, most = 0; shared > 48 * 1024) {
        cudaGetDevice(&device);
        cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
    }
    cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;

    const cudaLaunchConfig_t config{
        grid, block, std::size_t(shared), cudaStream_t(launch.stream), &early, QS_LOWEST_CUDA_ARCH >= 90};
    cudaLaunchKernelEx(&config, kernel, args...);
}

// A hop states how many blocks must fit on a multiprocessor, and the compiler spends the registers that this leaves on
// loading ahead. Other kernels state 0.
template <class Real, auto body, int per_thread, int hop_blocks, class Args>
__global__ __launch_bounds__(max_block_threads(sizeof(Real), per_thread),
                             hop_blocks) void site_kernel(const __grid_constant__ Args args, const Tiling tiling) {
    const int bx = tiling.reverse ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const int by = tiling.reverse ? gridDim.y - 1 - blockIdx.y : blockIdx.y;
    const int bz = tiling.reverse ? gridDim.z - 1 - blockIdx.z : blockIdx.z;
    const int in_plane = divide(bx, tiling.chunks), in_t = divide(by, tiling.slab);
    const int in_z = by + (bz - in_t) * tiling.slab.value;
    int digits = threadIdx.z;
    const auto refine = [&](int tile, int bits) {
        const int position = (tile << bits) + (digits & ((1 << bits) - 1));
        digits >>= bits;
        return position;
    };
    const int xy = refine(in_plane, tiling.groups_bits) * blockDim.x + threadIdx.x;
    const int z = refine(in_z, tiling.z_bits), t = refine(in_t, tiling.t_bits);
    const int member = per_thread * ((bx - in_plane * tiling.chunks.value) * blockDim.y + threadIdx.y);
    const bool early = hop_blocks > 0 && tiling.after_scalars;
    if (!early) await_previous_kernel();
    if (xy >= tiling.plane || z >= tiling.nz || t >= tiling.nt || member >= tiling.members) return;

    const int site = xy + tiling.plane * (z + tiling.nz * t);
    Team<Real, per_thread> team{tiling.list ? tiling.list[site] : site, tiling.slices.value};
    bool all_idle = true;
    QS_UNROLL
    for (int i = 0; i < per_thread; ++i) {
        const int number = min(member + i, tiling.members - 1), column = divide(number, tiling.slices);
        const bool idle = number < member + i || (tiling.skip && *tiling.skip.of(column) != 0);
        team.members[i] = {column, number - column * team.slices, i, per_thread > 1 && idle};
        all_idle &= idle;
    }
    if (early) team.unsettled = tiling.skip;
    if (!all_idle) return body(args, team);
    if (early) await_previous_kernel();
}

// Calls body(args, team) until the launch's domain is covered.
template <class Real, auto body, int per_thread = 1, int hop_blocks = 0, class Args>
void for_each(const Args& args, const Launch& launch) {
    const Domain& domain = launch.domain;
    const Shape& shape = launch.shape;
    const auto count = [](int total, int each) { return (total + each - 1) / each; };
    const auto bits = [](int n) { return std::countr_zero(unsigned(n)); };
    const bool tiled = shape.tile_z * shape.tile_t * shape.slabs > 1;
    const int nz = tiled ? domain.nz : 1, nt = tiled ? domain.nt : 1;
    const int plane = domain.list ? domain.listed : domain.sites / (nz * nt), members = domain.slices * domain.columns;
    if (plane == 0) return;

    const int chunks = count(members, shape.members), slab = count(count(nz, shape.tile_z), shape.slabs);
    const Tiling tiling{plane,
                        nz,
                        nt,
                        members,
                        bits(shape.groups),
                        bits(shape.tile_z),
                        bits(shape.tile_t),
                        chunks,
                        slab,
                        domain.slices,
                        launch.reverse,
                        launch.after_scalars && domain.skip,
                        domain.skip,
                        domain.list};
    const dim3 block(shape.lanes, shape.members / per_thread, shape.groups * shape.tile_z * shape.tile_t);
    const dim3 grid(chunks * count(plane, shape.lanes * shape.groups), slab * count(nt, shape.tile_t), shape.slabs);
    const int exchanged =
        domain.coupled ? 12 * sizeof(Complex<Real>) * shared_row<Real>(block.x * shape.members * block.z) : 0;
    start_kernel(site_kernel<Real, body, per_thread, hop_blocks, Args>, grid, block,
                 std::max(exchanged, 1024 * shape.shared_kb), launch, args, tiling);
}

// A block for each column, and in it a thread for each bin of each sum. One thread runs the body, on a copy of the
// state in shared memory, where it need not wait for each number in turn.
template <auto body, class Args, class State>
__global__ void column_kernel(const __grid_constant__ Args args, const SumView sums, State* states) {
    static_assert(SumView::bins == 3 * 32);
    constexpr int words = sizeof(State) / 8, each = (words + SumView::bins - 1) / SumView::bins;
    __shared__ double of_warp[SumView::max_count][3];
    __shared__ alignas(State) std::uint64_t copy[words];
    const int column = blockIdx.x, k = threadIdx.y, bin = threadIdx.x;
    auto* state = reinterpret_cast<std::uint64_t*>(states + column);
    const auto for_each_word = [&](auto f) {
        QS_UNROLL
        for (int i = 0; i < each; ++i)
            if (k == 0 && bin + i * SumView::bins < words) f(i, bin + i * SumView::bins);
    };
    await_previous_kernel();
    std::uint64_t mine[each];
    for_each_word([&](int i, int word) { mine[i] = state[word]; });
    double value = bin_value(take_bin(sums, column, k, bin), bin);
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
    if (bin % 32 == 0) of_warp[k][bin / 32] = value;
    for_each_word([&](int i, int word) { copy[word] = mine[i]; });
    __syncthreads();
    if (bin == 0 && k == 0) {
        double totals[SumView::max_count];
        QS_UNROLL
        for (int i = 0; i < SumView::max_count; ++i)
            totals[i] = i < sums.count ? of_warp[i][0] + of_warp[i][1] + of_warp[i][2] : 0;
        body(args, *reinterpret_cast<State*>(copy), totals);
    }
    __syncthreads();
    for_each_word([&](int, int word) { state[word] = copy[word]; });
}

// Empties each column's sums, and calls body(args, states[column], totals).
template <auto body, class Args, class State>
void for_each_column(const Args& args, const SumView& sums, State* states, const Launch& launch) {
    start_kernel(column_kernel<body, Args, State>, launch.domain.columns, dim3(SumView::bins, sums.count), 0, launch,
                 args, sums, states);
}

} // namespace QS_TARGET
} // namespace qslash

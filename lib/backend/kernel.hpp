// The first include of every *.kernels.cpp file. It gives per-site code the same few tools on every target:
//
//   Simd<T, n>, Team, for_each     a team is the sites and batch members that one thread works on
//   read_words, write_words        the records of a field
//   accumulate, for_each_column    sums
//
// Kernel code lives in the inline namespace QS_TARGET, so that the builds for different targets do not collide.
#pragma once

#include "backend/launch.hpp"

#include <cmath>
#include <concepts>
#include <cstring>
#include <type_traits>

namespace qslash {

// One vector of a batch.
struct Member {
    int column = 0, slice = 0;
    int index = 0;     // within its team
    bool idle = false; // it only fills its team up, and its results are dropped
};

template <class To, class From>
QS_FN To bits_as(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// A float or a double as signed limbs, for consecutive bins of a sum. The unit of bin 0 is 2^-1075.
template <class T>
struct Limbs {
    static constexpr bool wide = sizeof(T) == 8;
    static constexpr int count = wide ? 3 : 2;

    QS_FN explicit Limbs(T value) {
        using Bits = std::conditional_t<wide, std::uint64_t, unsigned>;
        constexpr unsigned width = SumView::limb_bits, digits = wide ? 52 : 23, infinite = wide ? 0x7ff : 0xff;
        constexpr Bits mask = (1 << width) - 1, one = Bits(1) << digits;
        const auto bits = bits_as<Bits>(value);
        const unsigned exponent = unsigned(bits >> digits) & infinite, place = exponent + (wide ? 0 : 925);
        const unsigned shift = place % width;
        const int sign = value < 0 ? -1 : 1;
        const Bits mantissa = exponent == 0 ? 0 : (bits & (one - 1)) | one;
        bin = exponent == infinite ? SumView::not_finite + 1 - count : int(place / width);
        limb[0] = sign * int((mantissa << shift) & mask);
        QS_UNROLL
        for (int i = 1; i < count; ++i) limb[i] = sign * int((mantissa >> (i * width - shift)) & mask);
        if (exponent == infinite) limb[count - 1] = 1;
    }
    int bin, limb[count];
};

// Empties one bin of every replica.
QS_FN std::int64_t take_bin(const SumView& sums, int column, int k, int bin) {
    std::int64_t* first = sums.of(column, k) + bin;
    std::int64_t total = 0, used = 0;
    for (int group = 0; group < sums.replicas; group += 16) {
        QS_UNROLL // so that a GPU has all the loads in flight at once
            for (int i = 0; i < 16; ++i) {
            const std::int64_t value = group + i < sums.replicas ? first[(group + i) * SumView::bins] : 0;
            total += value;
            used |= value;
        }
    }
    for (int r = 0; used != 0 && r < sums.replicas; ++r) first[r * SumView::bins] = 0;
    return total;
}

QS_FN double bin_value(std::int64_t total, int bin) {
    if (total == 0) return 0;
    return bin == SumView::not_finite ? double(NAN) : ldexp(double(total), bin * SumView::limb_bits - 1075);
}

} // namespace qslash

#ifdef __CUDACC__
#include "backend/cuda/schedule.cuh"
#else
#include "backend/cpu/schedule.hpp"
#endif

namespace qslash {

template <Target target, class Kernel>
void run(const Kernel& kernel, const Launch& launch) {
    execute(kernel, launch);
}

inline namespace QS_TARGET {

template <class Real>
QS_INLINE Real splat(Scalar<Real> value) {
    if constexpr (std::is_same_v<Real, Scalar<Real>>)
        return value;
    else
        return value - Real{};
}

template <class Real>
QS_INLINE Real splat(const std::same_as<Number> auto& number) {
    if constexpr (sizeof(Scalar<Real>) == 8)
        return splat<Real>(number.fp64);
    else
        return splat<Real>(number.fp32);
}

template <class Real, class T>
QS_INLINE Complex<Real> splat(const Complex<T>& z) {
    return {splat<Real>(Scalar<Real>(real(z))), splat<Real>(Scalar<Real>(imag(z)))};
}

// Calls f.operator()<v>() for the v among the listed values that equals a run-time value.
template <auto... values, class T, class F>
void with_constant(T value, F&& f) {
    (void)((value == values && (f.template operator()<values>(), true)) || ...);
}

} // namespace QS_TARGET
} // namespace qslash

// Makes a kernel's `execute` overload callable from host code.
#define QS_EXPORT_KERNEL(Kernel) template void qslash::run<qslash::this_target>(const Kernel&, const qslash::Launch&)

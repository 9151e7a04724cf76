// What a Wilson hop on a CPU asks for ahead of time. The hardware cannot follow a stencil's many streams. A core also
// stalls once a few dozen cache lines are on their way, so each of the eight legs asks for an even share of everything.
#pragma once

#include "dslash/dslash_param.hpp"
#include "dslash/step_table.hpp"
#include "field/codec.hpp"

namespace qslash {
inline namespace QS_TARGET {

// Few vectors share a step that reaches a face normal to x or y, so those are not in cache.
template <class Real>
QS_INLINE void ask_for_steps(const DslashParam& p, const void* table, const Team<Real>& team) {
    const VectorSteps<Real>& steps = steps_of<Real>(table, unsigned(team.next_site) / lanes<Real>);
    for (int leg = 0; leg < 4; ++leg)
        if (p.geometry.partitioned[leg / 2])
            prefetch_bytes<0, sizeof(RoutedStep<Real>)>(reinterpret_cast<const char*>(steps[leg]));
}

// The links of the next vector of sites. Members take their cache lines in turn.
struct LinksAhead {
    const char* first[8]; // null for a leg that has none
    int bytes, members;

    QS_INLINE void ask(int leg, const Member& m) const {
        if (first[leg] == nullptr) return;
        for (int at = cache_line * m.index; at < bytes; at += cache_line * members) __builtin_prefetch(first[leg] + at);
    }
};

// The records of the member's next slice or, after the last, of its first slice in the next vector of sites.
template <Precision P, class Real>
class FieldsAhead {
public:
    QS_INLINE FieldsAhead(const DslashParam& p, const Team<Real>& team, const Member& m) {
        const bool last = m.slice == team.slices - 1;
        const Member next{m.column, last ? 0 : m.slice + 1};
        const int block = unsigned(last ? team.next_site : team.site) / lanes<Real>;
        const auto record = [&](const View& view, int at, bool wanted = true) QS_LAMBDA -> const char* {
            return wanted ? Spinor::blocks(view, next) + at * std::ptrdiff_t(view.block_stride) : nullptr;
        };
        // The other neighbours were read a moment ago.
        constexpr int distant_legs[] = {2, 4, 5, 6, 7};
        const VectorSteps<Real>& steps = steps_of<Real>(p.step_tables[0], block);
        QS_UNROLL
        for (int i = 0; i < 5; ++i) in_[i] = record(p.in, block + steps[distant_legs[i]]->neighbour.newest());
        read_[0] = record(p.x, block, bool(p.x));
        read_[1] = record(p.z, block, p.z && p.z.base != p.out.base);
        written_[0] = record(p.out, block, p.out && !p.out.streamed);
        written_[1] = record(p.out2, block, p.out2 && !p.out2.streamed);
    }

    template <int leg>
    QS_INLINE void ask() const {
        constexpr int lines = (sizeof(Spinor) + cache_line - 1) / cache_line;
        constexpr int begin = lines * leg / 8 * cache_line, end = lines * (leg + 1) / 8 * cache_line;
        QS_UNROLL
        for (const char* next : in_) prefetch_bytes<begin, end>(next);
        QS_UNROLL
        for (int i = 0; i < 2; ++i) {
            if (read_[i] != nullptr) prefetch_bytes<begin, end>(read_[i]);
            if (written_[i] != nullptr) prefetch_bytes<begin, end, true>(written_[i]);
        }
    }

private:
    using Spinor = Record<P, 12, true, Real>;
    const char *in_[5], *read_[2], *written_[2];
};

} // namespace QS_TARGET
} // namespace qslash

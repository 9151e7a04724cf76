// Makes the tables of step_table.hpp. A GPU has none.
#include "dslash/leg.hpp"
#ifndef __CUDACC__
#include "dslash/step_table.hpp"

#include <map>
#include <vector>
#endif

namespace qslash {
inline namespace QS_TARGET {

#ifdef __CUDACC__
void execute(const TabulateSteps&, const Launch&) {}
#else
template <class Real>
class StepTable {
public:
    StepTable(const DslashParam& p, const Legs& legs) : rows((p.geometry.sites + lanes<Real> - 1) / lanes<Real>) {
        for (int block = 0; block < std::ssize(rows); ++block) {
            const Site site(p.geometry, Team<Real>{block * lanes<Real>, p.geometry.sites, 1, 0, nullptr, 0, 0}.sites(),
                            p.parity);
            for_each_leg([&]<int leg>() {
                rows[block][leg] =
                    shared(take_step<leg / 2, leg % 2 == 0, true, true>(p, legs, site), block, p.components);
            });
        }
    }

    std::vector<VectorSteps<Real>> rows;

private:
    using Index = Like<int, Real>;
    using Key = std::array<int, 5 * lanes<Real>>;

    // The entry for this step, which is made only if no earlier vector has the same.
    const RoutedStep<Real>* shared(const LegStep<Index>& step, int block, int components) {
        const int origin = block * lanes<Real>;
        const bool identity = components == 12 && !any(step.stored);
        const Index link = identity ? step.neighbour : step.link,
                    ghost = step.needs_ghosts ? step.ghost : step.neighbour;
        const Index parts[] = {step.neighbour - origin, link - origin, ghost - origin, step.leaves,
                               step.stored + (step.needs_ghosts ? 2 : 0)};
        const auto [kind, fresh] = kinds_.try_emplace(bits_as<Key>(parts));
        if (fresh) {
            const Route neighbour(step.neighbour, block);
            kind->second = {.leaving = lane_bits(step.leaves),
                            .identity = identity,
                            .needs_ghosts = step.needs_ghosts,
                            .regular = !step.needs_ghosts && neighbour.count <= 2,
                            .neighbour = neighbour,
                            .link = {link, block},
                            .ghost = {ghost, block}};
        }
        return &kind->second;
    }

    std::map<Key, RoutedStep<Real>> kinds_;
};

void execute(const TabulateSteps& a, const Launch&) {
    const auto keep = [&](const auto& table) { a.table = {table, table->rows.data()}; };
    if (a.param.precision == Precision::fp64) return keep(std::make_shared<StepTable<Native<double>>>(a.param, a.legs));
    keep(std::make_shared<StepTable<Native<float>>>(a.param, a.legs));
}
#endif

} // namespace QS_TARGET
} // namespace qslash

QS_EXPORT_KERNEL(qslash::TabulateSteps);

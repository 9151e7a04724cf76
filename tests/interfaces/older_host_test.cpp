// A host that was compiled with an older qslash.h, whose structs end sooner, works with this library.
#include <cstring>

#include "support/solver.hpp"

namespace test {
namespace {

constexpr char other_data = '\x7f';

// The front of a struct, followed by whatever else the host keeps there.
template <class Struct, class Init>
Struct older(std::size_t size, const Init& init) {
    Struct memory;
    std::memset(&memory, other_data, sizeof memory);
    init(&memory, size);
    const std::string_view rest(reinterpret_cast<const char*>(&memory) + size, sizeof memory - size);
    EXPECT_EQ(rest.find_first_not_of(other_data), std::string_view::npos) << "the library wrote beyond the struct";
    return memory;
}

TEST(OlderHost, GetsTheDefaultsOfTheMembersThatItLacks) {
    auto context =
        older<qslash_context_options>(offsetof(qslash_context_options, tune_cache), qslash_context_options_init_sized);
    std::ranges::copy(small_extents(), context.lattice);
    context.tune = 0;
    const Lattice lattice(context);
    const auto layout = older<qslash_layout>(offsetof(qslash_layout, fermions), [](qslash_layout* l, std::size_t size) {
        qslash_layout_init_sized(l, QSLASH_HOST_DEFAULT, size);
    });
    REQUIRE_OK(qslash_context_set_layout(lattice.context(), &layout));
    const Links u = load_formula_links(lattice);

    auto action = older<qslash_action>(offsetof(qslash_action, xi), [](qslash_action* a, std::size_t size) {
        qslash_action_init_sized(a, QSLASH_WILSON, size);
    });
    action.mass = 2;
    const Dirac dirac(lattice, action);
    REQUIRE_OK(qslash_operator_update(dirac, &action));

    const auto options = older<qslash_solver_options>(offsetof(qslash_solver_options, absolute_tolerance),
                                                      qslash_solver_options_init_sized);
    const Array b = formula_field(dirac.shape(), 2), x = Solver(dirac, options).solve(b).x;
    EXPECT_LT(distance(Reference(u, action_of(QSLASH_WILSON, 2)).apply(full, x), b), options.tolerance);
}

// Its extra members might ask for something that this library would ignore.
TEST(NewerHost, IsRefused) {
    struct {
        qslash_action known;
        double more = 1;
    } action;
    qslash_action_init_sized(&action.known, QSLASH_WILSON, sizeof action);
    const Lattice lattice(best_cpu, small_extents());
    OperatorHandle op;
    EXPECT_REFUSED(qslash_operator_create(lattice.gauge(), &action.known, op.out()), "this version");
}

// These structs have no size member, so a change to one needs a new name for the library.
static_assert(sizeof(qslash_context_info) == 208 && sizeof(qslash_profile_entry) == 96);
static_assert(sizeof(qslash_link_layout) == 112 && sizeof(qslash_fermion_layout) == 20);
static_assert(sizeof(qslash_paths) == 48 && sizeof(qslash_file_info) == 44 && sizeof(qslash_operator_info) == 24);
static_assert(sizeof(qslash_matrix) == 32 && sizeof(qslash_result) == 48);

} // namespace
} // namespace test

// A sample of every action, and a fixture that runs a test for each of them on each back end.
#pragma once

#include "backends.hpp"

namespace test {

// The sample of that name: one for each kind, and some for their variants. An unknown name throws.
qslash_action sample_action(const std::string& name);
// The default action of a kind, with a mass.
qslash_action action_of(qslash_action_kind kind, double mass);
void set_boundary(qslash_action& action, int mu, Complex phase);

using Names = std::vector<std::string>;

inline const Names wilson_like_actions{"wilson",  "clover",         "twisted_mass", "twisted_clover",
                                       "doublet", "clover_doublet", "open_wilson",  "open_clover_doublet"};
inline const Names domain_wall_actions{"domain_wall", "mobius", "zmobius"};
inline const Names staggered_actions{"staggered", "asqtad", "hisq"};
// One for each shape of stencil and site term, for tests that take long.
inline const Names main_actions{"wilson", "twisted_clover", "clover_doublet", "mobius", "staggered", "hisq"};
Names every_action();

struct ActionCase {
    Backend backend;
    std::string action;
};

inline std::ostream& operator<<(std::ostream& out, const ActionCase& c) { return out << c.backend << "_" << c.action; }

std::vector<ActionCase> action_cases(const std::vector<Backend>& backends, const Names& actions);

class ActionTest : public testing::TestWithParam<ActionCase> {
protected:
    void SetUp() override { skip_without_hardware(backend()); }
    static const Backend& backend() { return GetParam().backend; }
    static qslash_action action() { return sample_action(GetParam().action); }
};

} // namespace test

#define FOR_ACTIONS(Suite, backends, actions)                                                                          \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(test::action_cases(backends, actions)),                        \
                             testing::PrintToStringParamName())

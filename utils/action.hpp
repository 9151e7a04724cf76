// From an action's name and flags to the library's description of it.
#pragma once

#include "options.hpp"

namespace command {

struct ActionFlag {
    const char* name;
    const char* value; // what to type after it; empty for a switch
    const char* help;
};

extern const std::vector<ActionFlag> action_flags;

bool is_domain_wall(qslash_action_kind kind);
bool is_staggered(qslash_action_kind kind);

// Refuses, by name, a flag that is missing or that does not belong to the action.
qslash_action make_action(const ActionOptions& options);

// The action as it would be typed: "clover --csw 1.769 --kappa 0.134".
std::string to_string(const ActionOptions& options);

} // namespace command

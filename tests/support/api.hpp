// The C API for C++ tests: its handles, and checks of statuses. All ranks get the same status, so
// every check here is safe on several ranks.
#pragma once

#include <gtest/gtest.h>
#include <qslash.hpp>

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <string>
#include <utility>

namespace test {

using qslash::ContextHandle, qslash::GaugeHandle, qslash::OperatorHandle, qslash::FieldHandle, qslash::SolverHandle;

inline void require_success(qslash_status status, const char* call, const char* file, int line) {
    if (status == QSLASH_SUCCESS) return;
    throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + call + " gave status " +
                             std::to_string(status) + ": " + qslash_last_error());
}

// Whether a call failed in the expected way, with a message that has `cause` in it, in upper or lower case.
inline testing::AssertionResult failed_with(qslash_status status, qslash_status expected, const std::string& cause) {
    const std::string message = qslash_last_error();
    const auto same_letter = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
    if (status == QSLASH_SUCCESS) return testing::AssertionFailure() << "the call succeeded";
    if (status != expected)
        return testing::AssertionFailure() << "status " << status << ", not " << expected << ": " << message;
    if (std::search(message.begin(), message.end(), cause.begin(), cause.end(), same_letter) == message.end())
        return testing::AssertionFailure() << "no mention of \"" << cause << "\" in \"" << message << "\"";
    return testing::AssertionSuccess();
}

} // namespace test

// Ends the test with the library's message unless the call succeeds. It throws, so that helpers can use it too.
#define REQUIRE_OK(call) test::require_success((call), #call, __FILE__, __LINE__)
// A cause of "" accepts any message that is not empty.
#define EXPECT_FAILS(call, status, cause) EXPECT_TRUE(test::failed_with((call), (status), (cause)))
#define EXPECT_REFUSED(call, cause) EXPECT_FAILS(call, QSLASH_INVALID_ARGUMENT, cause)

// Runs every test on all ranks of MPI_COMM_WORLD. Rank 0 reports, and a failure on any rank fails the test.
#include <gtest/gtest.h>
#include <mpi.h>

#include <cstdlib>
#include <iostream>

#include "support/folders.hpp"
#include "support/ranks.hpp"

// These are null unless LeakSanitizer is linked in.
extern "C" {
[[gnu::weak]] void __lsan_disable();
[[gnu::weak]] void __lsan_enable();
[[gnu::weak]] void __lsan_do_leak_check();
}

namespace {

// The only output of the ranks other than 0.
class FailurePrinter : public testing::EmptyTestEventListener {
    void OnTestPartResult(const testing::TestPartResult& result) override {
        if (result.failed()) std::cerr << "rank " << test::rank() << ": " << result << std::flush;
    }
};

// Makes rank 0 list a test that failed only elsewhere.
class FailureCollector : public testing::EmptyTestEventListener {
    void OnTestEnd(const testing::TestInfo& info) override {
        const bool failed_here = info.result()->Failed();
        const bool failed_anywhere = test::on_any_rank(failed_here);
        if (test::rank() == 0 && failed_anywhere && !failed_here) ADD_FAILURE() << "failed on another rank";
    }
};

int run_tests() {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    if (test::rank() != 0) {
        delete listeners.Release(listeners.default_result_printer());
        delete listeners.Release(listeners.default_xml_generator());
        listeners.Append(new FailurePrinter);
    }
    listeners.Append(new FailureCollector);

    // Even a test that keeps the default options must stay out of the user's tuning cache.
    const test::TemporaryFolder cache;
    setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
    return test::on_any_rank(RUN_ALL_TESTS() != 0) ? EXIT_FAILURE : EXIT_SUCCESS;
}

} // namespace

int main(int argc, char** argv) {
    // First, because the list of tests depends on the number of ranks.
    int thread_level = 0;
    // MPI leaks as it starts and ends, from modules that it unloads and that no suppression can then name.
    const bool checks_leaks = __lsan_do_leak_check != nullptr;
    if (checks_leaks) __lsan_disable();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &thread_level);
    if (checks_leaks) __lsan_enable();
    testing::InitGoogleTest(&argc, argv);
    const int status = run_tests();
    if (checks_leaks) __lsan_do_leak_check(); // instead of the check at exit
    MPI_Finalize();
    return status;
}

// The autotuner, its cache and the profile: none may change a result.
#include <fstream>
#include <map>

#include "support/folders.hpp"
#include "support/solver.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

using Files = std::map<fs::path, std::string>;

Files files_in(const std::string& folder) {
    Files files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (!entry.is_regular_file()) continue;
        std::ifstream in(entry.path(), std::ios::binary);
        files[entry.path()].assign(std::istreambuf_iterator<char>(in), {});
    }
    return files;
}

// What the folder holds once every rank has finished with it, and before any goes on.
Files settled_files_in(const std::string& folder) {
    MPI_Barrier(MPI_COMM_WORLD);
    Files files = files_in(folder);
    MPI_Barrier(MPI_COMM_WORLD);
    return files;
}

// The bits of a solve, whose sums depend on every launch, and of an operator in each precision.
Array job(const qslash_context_options& options) {
    const Lattice lattice(options);
    REQUIRE_OK(qslash_gauge_formula(lattice.gauge(), 1));
    const Dirac dirac(lattice, sample_action("clover"));
    const Array b = formula_field(dirac.shape(), 2, 2);

    // The guess is both input and output, which is what a tuner's trial launches would spoil.
    qslash_solver_options from_guess = solver_options(full, QSLASH_CG);
    from_guess.use_guess = 1;
    const FieldHandle source = dirac.load(b, QSLASH_ALL_SITES), x = dirac.load(b, QSLASH_ALL_SITES);
    REQUIRE_OK(qslash_solve_field(Solver(dirac, from_guess), x, source, nullptr));
    EXPECT_EQ(distance(dirac.store(source, QSLASH_ALL_SITES, 2), b), 0);

    Array bits = dirac.store(x, QSLASH_ALL_SITES, 2);
    for (const qslash_precision precision : precisions) append(bits, dirac.apply(full, b, precision));
    return bits;
}

class Tuner : public BackendTest {
protected:
    static qslash_context_options untuned() { return context_options(backend(), {8, 8, 8, 8}); }
    static Array tuned_job(const char* cache) {
        qslash_context_options options = untuned();
        options.tune = 1;
        options.tune_cache = cache;
        return job(options);
    }

    const TemporaryFolder folder;
    const char* const cache = folder.path().c_str();
};
ON_FAST_BACKENDS(Tuner);

TEST_P(Tuner, ColdWarmAndUntunedRunsGiveTheSameBits) {
    const Array expected = job(untuned());
    EXPECT_EQ(distance(tuned_job(cache), expected), 0) << "cold";
    const Files cold = settled_files_in(cache);
    EXPECT_FALSE(cold.empty());
    EXPECT_EQ(distance(tuned_job(cache), expected), 0) << "warm";
    EXPECT_TRUE(settled_files_in(cache) == cold) << "the warm run tuned again";

    qslash_context_options off = untuned();
    off.tune_cache = cache;
    EXPECT_EQ(distance(job(off), expected), 0);
    EXPECT_TRUE(settled_files_in(cache) == cold) << "a run with tuning off changed the cache";
}

TEST_P(Tuner, DamagedAndForeignCachesAreHarmless) {
    const Array expected = tuned_job(cache);
    const Files intact = settled_files_in(cache);
    const auto expect_harmless = [&](const char* name, const auto& damage) {
        on_first_rank([&] {
            for (const auto& [path, text] : intact) std::ofstream(path, std::ios::binary) << damage(text);
        });
        EXPECT_EQ(distance(tuned_job(cache), expected), 0) << name;
    };
    expect_harmless("truncated", [](const std::string& text) { return text.substr(0, text.size() / 2); });
    expect_harmless("binary", [](const std::string&) { return std::string("\xff\0\n{[\x01", 6); });
    // The keys still match, but the last number of each line is a choice that this device does not have.
    expect_harmless("foreign", [](std::string text) {
        for (std::size_t end = text.size(); end != std::string::npos;) {
            const std::size_t digit = text.find_last_of("0123456789", end);
            if (digit == std::string::npos) break;
            text.insert(digit + 1, "9999");
            end = text.rfind('\n', digit);
        }
        return text;
    });
}

TEST_P(Tuner, ACacheThatCannotBeWrittenIsHarmless) {
    const Array expected = job(untuned());
    on_first_rank([&] {
        std::ofstream(folder.file("file")) << "not a folder";
        fs::permissions(cache, fs::perms::owner_write, fs::perm_options::remove);
    });
    EXPECT_EQ(distance(tuned_job(cache), expected), 0);
    // Permissions do not stop root, but this does.
    EXPECT_EQ(distance(tuned_job(folder.file("file/cache").c_str()), expected), 0);
    on_first_rank([&] { fs::permissions(cache, fs::perms::owner_write, fs::perm_options::add); });
}

// main() points XDG_CACHE_HOME at a temporary folder.
TEST_P(Tuner, KeepsResultsInTheUsersCacheUnlessToldNotTo) {
    const char* variable = std::getenv("XDG_CACHE_HOME");
    ASSERT_NE(variable, nullptr);
    const std::string home = variable;
    on_first_rank([&] { fs::remove_all(home + "/qslash"); });
    tuned_job("");
    EXPECT_TRUE(settled_files_in(home).empty());
    tuned_job(nullptr);
    EXPECT_FALSE(settled_files_in(home + "/qslash").empty());
}

class Profile : public BackendTest {};
ON_FAST_BACKENDS(Profile);

std::vector<qslash_profile_entry> profile_of(const Lattice& lattice) {
    int count = 0;
    REQUIRE_OK(qslash_context_get_profile(lattice.context(), nullptr, 0, &count));
    std::vector<qslash_profile_entry> entries(count);
    REQUIRE_OK(qslash_context_get_profile(lattice.context(), entries.data(), count, &count));
    EXPECT_EQ(count, std::ssize(entries));
    return entries;
}

qslash_profile_entry total(const std::vector<qslash_profile_entry>& entries) {
    qslash_profile_entry sum{};
    for (const qslash_profile_entry& entry : entries) {
        sum.calls += entry.calls;
        sum.bytes += entry.bytes;
        sum.flops += entry.flops;
    }
    return sum;
}

TEST_P(Profile, CountsTheCallsBytesAndFlopsOfAHop) {
    qslash_context_options options = context_options(backend(), {4, 4, 4, 4});
    options.profile = 1;
    const Lattice lattice(options, MPI_COMM_SELF); // no halo kernels
    load_formula_links(lattice);
    const Dirac dirac(lattice, sample_action("wilson"));
    const FieldHandle in = dirac.field(QSLASH_ODD, 1), out = dirac.field(QSLASH_EVEN, 1);
    const auto hop = [&] { REQUIRE_OK(qslash_apply_field(dirac, matrix_of(QSLASH_HOP), out, in)); };
    hop(); // builds the links that it needs
    const qslash_profile_entry before = total(profile_of(lattice));
    const int calls = 7;
    for (int call = 0; call < calls; ++call) hop();
    REQUIRE_OK(qslash_context_synchronize(lattice.context()));
    const qslash_profile_entry after = total(profile_of(lattice));

    const double sites = calls * 128;
    EXPECT_EQ(after.calls - before.calls, calls);
    EXPECT_DOUBLE_EQ((after.flops - before.flops) / sites, 1320);
    EXPECT_DOUBLE_EQ((after.bytes - before.bytes) / sites, (2 * 24 + 8 * dirac.info().link_reals[2]) * sizeof(double));
}

TEST_P(Profile, ListsTheLongestFirstWithinItsCapacity) {
    qslash_context_options options = context_options(backend(), small_extents());
    options.profile = 1;
    const Lattice lattice(options);
    const Dirac dirac(lattice, sample_action("clover"));
    Solver(dirac, solver_options()).solve(formula_field(dirac.shape(), 2));

    const std::vector<qslash_profile_entry> entries = profile_of(lattice);
    EXPECT_TRUE(std::ranges::is_sorted(entries, std::greater{}, &qslash_profile_entry::seconds));
    for (const qslash_profile_entry& entry : entries) {
        EXPECT_STRNE(entry.name, "");
        EXPECT_GT(entry.calls, 0);
    }
    std::array<qslash_profile_entry, 2> room{};
    int count = 0;
    REQUIRE_OK(qslash_context_get_profile(lattice.context(), room.data(), 1, &count));
    EXPECT_GT(count, 1);
    EXPECT_GT(room[0].calls, 0);
    EXPECT_EQ(room[1].calls, 0);
}

TEST_P(Profile, DoesNotChangeTheBits) {
    qslash_context_options options = context_options(backend(), small_extents());
    const Array expected = job(options);
    options.profile = 1;
    EXPECT_EQ(distance(job(options), expected), 0);
}

} // namespace
} // namespace test

// The folders that tests read and write.
#pragma once

#include <mpi.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "ranks.hpp"

namespace test {

// The folder of public gauge files, or "" if there is none.
inline std::string gauge_folder() {
    const char* folder = std::getenv("QSLASH_GAUGE_FILES");
    return folder != nullptr ? folder : "";
}

inline std::string gauge_file(const std::string& name) { return gauge_folder() + "/" + name; }

// A new, empty folder that all ranks share. Making and destroying one are collective.
class TemporaryFolder {
public:
    TemporaryFolder() : path_((std::filesystem::temp_directory_path() / "qslash-test-XXXXXX").string()) {
        if (on_any_rank(rank() == 0 && mkdtemp(path_.data()) == nullptr))
            throw std::runtime_error("cannot make " + path_);
        path_ = from_first_rank(path_);
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() {
        std::error_code ignored;
        on_first_rank([&] { std::filesystem::remove_all(path_, ignored); });
    }

    const std::string& path() const { return path_; }
    std::string file(const std::string& name) const { return path_ + "/" + name; }

private:
    std::string path_;
};

} // namespace test

#define SKIP_WITHOUT_GAUGE_FILES()                                                                                     \
    if (test::gauge_folder().empty()) GTEST_SKIP() << "QSLASH_GAUGE_FILES is not set"

// Chooses the Shape of a launch by timing, once for each kernel and geometry. Collective: all ranks make the same
// choice. Results are kept in a folder, one small file each, and any trouble with that folder is ignored.
#pragma once

#include "backend/backend.hpp"

#include <filesystem>

namespace qslash {

class Tuner {
public:
    // Launches the kernel with a shape, leaving the caller's fields alone.
    using Trial = std::function<void(const Shape&)>;

    // An empty folder name keeps nothing.
    Tuner(Backend& backend, bool enabled, std::filesystem::path folder, bool verbose);

    struct Work {
        Domain domain;
        int real_bytes;
        int per_thread;     // the kernel's alternative to 1
        int site_bytes = 0; // of one member's input
    };

    // `prepare` is called only if there is something to time. Without it, the result is the first guess.
    Shape shape(const std::string& kernel, const Work& work, const std::function<Trial()>& prepare);
    // The fastest of some ways to do the same collective work. That depends on where the ranks run, so it is not kept
    // in the folder. It asks for the work's name only if there is a choice.
    int fastest(const std::function<std::string()>& name, int ways,
                const std::function<std::function<void(int)>()>& prepare);

private:
    class Space;
    Shape search(const Space& space, const Trial& trial);
    std::filesystem::path path(const std::string& key) const;
    std::optional<Shape> recall(const std::string& key, const Space& space) const;
    void remember(const std::string& key, const Shape& shape) const;

    Backend& backend_;
    bool enabled_, verbose_;
    std::filesystem::path folder_;
    std::map<std::string, Shape> known_;
    std::map<std::string, int> fastest_;
};

} // namespace qslash

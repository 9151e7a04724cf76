#include "io/disk.hpp"

#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <random>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace qslash {
namespace {

void check_call(bool succeeded, const char* action) {
    if (!succeeded) fail(Fault::file, "cannot {} the file: {}", action, std::generic_category().message(errno));
}

// Opening a pipe would wait for its other end, and renaming over a device would replace it.
void refuse_special_file(const std::string& path) {
    struct stat status{};
    require_of_file(stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode), "not a regular file");
}

// pread and pwrite may stop early, or be interrupted by the host's signals.
template <class Call, class Bytes>
void transfer(Call call, const char* action, int descriptor, std::int64_t offset, Bytes bytes) {
    for (std::size_t done = 0; done < bytes.size();) {
        const auto count = call(descriptor, bytes.data() + done, bytes.size() - done, offset + std::int64_t(done));
        if (count < 0 && errno == EINTR) continue;
        check_call(count >= 0, action);
        require_of_file(count > 0, "the file is truncated: cannot {} byte {}", action, offset + done);
        done += count;
    }
}

} // namespace

File::File(const std::string& path, int flags) {
    refuse_special_file(path);
    descriptor_ = open(path.c_str(), flags | O_CLOEXEC, 0666);
    check_call(descriptor_ >= 0, (flags & O_CREAT) != 0 ? "create" : "open");
}

File::File(const std::string& path) : File(path, O_RDONLY) {}

File::~File() { close(descriptor_); }

std::int64_t File::size() const {
    struct stat status{};
    check_call(fstat(descriptor_, &status) == 0, "examine");
    return status.st_size;
}

void File::require_size(std::int64_t at_least) const {
    require_of_file(size() >= at_least, "the file is truncated: it has {} bytes and needs {}", size(), at_least);
}

void File::read(std::int64_t offset, std::span<char> bytes) const {
    transfer(pread, "read", descriptor_, offset, bytes);
}

std::string File::read(std::int64_t offset, std::int64_t count) const {
    require_size(offset + count);
    std::string bytes(count, '\0');
    read(offset, bytes);
    return bytes;
}

void File::write(std::int64_t offset, std::string_view bytes) const {
    transfer(pwrite, "write", descriptor_, offset, bytes);
}

void File::flush() const { check_call(fsync(descriptor_) == 0, "write"); }

// Delegating makes the destructor run even if this body throws.
NewFile::NewFile(const Communicator& comm, const std::string& path) : NewFile(comm) {
    comm.together([&] {
        if (comm.rank() != 0) return;
        refuse_special_file(path);
        std::error_code absent;
        auto target = std::filesystem::canonical(path, absent); // keeps a symbolic link, and replaces its target
        if (absent) target = path;
        path_ = target;
        target.replace_filename(fmt::format("qslash-{}-{:08x}.partial", getpid(), std::random_device()()));
        file_ = std::make_unique<File>(target, O_WRONLY | O_CREAT | O_EXCL);
        temporary_ = target;
    });
    const std::string name = comm.broadcast(temporary_);
    comm.together([&] {
        if (comm.rank() != 0) file_ = std::make_unique<File>(name, O_WRONLY);
    });
}

NewFile::~NewFile() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

std::int64_t NewFile::reserve(std::int64_t count) { return std::exchange(end_, end_ + count); }

void NewFile::overwrite(std::int64_t offset, const std::string& bytes) {
    comm_.together([&] {
        if (comm_.rank() == 0) file_->write(offset, bytes);
    });
}

void NewFile::append(const std::string& bytes) { overwrite(reserve(std::ssize(comm_.broadcast(bytes))), bytes); }

void NewFile::commit() {
    comm_.together([&] { file_->flush(); });
    comm_.together([&] {
        if (comm_.rank() == 0) check_call(rename(temporary_.c_str(), path_.c_str()) == 0, "name");
    });
    temporary_.clear();
}

} // namespace qslash

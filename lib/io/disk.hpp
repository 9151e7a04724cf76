// Bytes on disk. Errors name the cause; files.cpp puts the path in front.
#pragma once

#include "comm/communicator.hpp"

#include <bit>
#include <cstring>
#include <memory>
#include <string_view>

namespace qslash {

template <class... Args>
void require_of_file(bool condition, fmt::format_string<Args...> format, Args&&... args) {
    if (!condition) fail(Fault::file, format, std::forward<Args>(args)...);
}

// A number of 4 or 8 bytes, at any alignment.
template <class Number>
Number load_number(const char* bytes, std::endian order) {
    std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t> word = 0;
    std::memcpy(&word, bytes, sizeof word);
    if (order != std::endian::native) word = std::byteswap(word);
    return std::bit_cast<Number>(word);
}

template <class Number>
void store_big_endian(char* bytes, Number number) {
    static_assert(sizeof(Number) == 8);
    const auto word = load_number<std::uint64_t>(reinterpret_cast<const char*>(&number), std::endian::big);
    std::memcpy(bytes, &word, sizeof word);
}

// An open regular file. No call is collective.
class File {
public:
    // The flags are those of open(2).
    File(const std::string& path, int flags);
    explicit File(const std::string& path);
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    std::int64_t size() const;
    void require_size(std::int64_t at_least) const;
    void read(std::int64_t offset, std::span<char> bytes) const;
    std::string read(std::int64_t offset, std::int64_t count) const;
    void write(std::int64_t offset, std::string_view bytes) const;
    void flush() const;

private:
    int descriptor_;
};

// A file that all ranks write under a temporary name. It gets its own name in commit(), and is removed otherwise.
// The constructor, overwrite, append and commit are collective.
class NewFile {
public:
    NewFile(const Communicator& comm, const std::string& path);
    ~NewFile();
    NewFile(const NewFile&) = delete;
    NewFile& operator=(const NewFile&) = delete;

    const File& file() const { return *file_; }
    // Sets aside the next `count` bytes, and returns their offset.
    std::int64_t reserve(std::int64_t count);
    // These write rank 0's bytes.
    void overwrite(std::int64_t offset, const std::string& bytes);
    void append(const std::string& bytes);
    void commit();

private:
    explicit NewFile(const Communicator& comm) : comm_(comm) {}

    const Communicator& comm_;
    std::string path_, temporary_;
    std::unique_ptr<File> file_;
    std::int64_t end_ = 0;
};

} // namespace qslash

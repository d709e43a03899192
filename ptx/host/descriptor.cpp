#include "ptx/host/descriptor.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

namespace gantry::detail {

void throw_errno() {
    throw std::system_error{errno, std::generic_category()};
}

Descriptor::~Descriptor() {
    if (number_ >= 0) {
        ::close(number_);
    }
}

Descriptor Descriptor::open(const std::filesystem::path& path, int flags, mode_t mode) noexcept {
    // NOLINTNEXTLINE(*-vararg)
    return Descriptor{::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, mode)};
}

std::string Descriptor::read_at(std::size_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    std::size_t done = 0;
    while (done < size) {
        const ssize_t got =
            pread(number_, bytes.data() + done, size - done, static_cast<off_t>(offset + done));
        if (got == 0) {
            break;
        }
        if (got < 0 && errno != EINTR) {
            throw_errno();
        }
        done += got < 0 ? 0 : static_cast<std::size_t>(got);
    }
    bytes.resize(done);
    return bytes;
}

void Descriptor::write_at(std::size_t offset, std::string_view bytes) const {
    if (!may_write_bytes(offset + bytes.size())) {
        throw std::system_error{EFBIG, std::generic_category()};
    }
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t put = pwrite(number_, bytes.data() + done, bytes.size() - done,
                                   static_cast<off_t>(offset + done));
        if (put < 0 && errno != EINTR) {
            throw_errno();
        }
        done += put < 0 ? 0 : static_cast<std::size_t>(put);
    }
}

void Descriptor::close() {
    if (::close(std::exchange(number_, -1)) != 0 && errno != EINTR) {
        throw_errno();
    }
}

bool may_write_bytes(std::size_t size) noexcept {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
    // A process id would not do: the machines that share a folder have the same ones.
    std::random_device random;
    const std::string beside =
        fmt::format("{}{}{:08x}{:08x}", path.native(), unfinished_mark, random(), random());
    Descriptor file = Descriptor::open(beside, O_WRONLY | O_CREAT | O_EXCL);
    if (!file) {
        throw_errno();
    }
    try {
        file.write_at(0, bytes);
        file.close();
        if (std::rename(beside.c_str(), path.c_str()) != 0) {
            throw_errno();
        }
    } catch (const std::system_error&) {
        unlink(beside.c_str());
        throw;
    }
}

}  // namespace gantry::detail

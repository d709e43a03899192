#include "ptx/host/shared_library.hpp"

#include "ptx/host/environment.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/log.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string_view>

namespace gantry::detail {
namespace {

void* open_library(const std::filesystem::path& file) {
    return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
}

std::string why_not_opened(const std::filesystem::path& file) {
    const char* error = dlerror();  // NOLINT(concurrency-mt-unsafe): per thread in glibc
    const std::string_view reason = error == nullptr ? "not loadable" : error;
    const bool absent = reason.starts_with(file.string() + ": cannot open shared object file: No");
    if (!absent) {
        return std::string{reason};
    }
    return file.has_parent_path() ? "no such file" : "not in LD_LIBRARY_PATH or the system folders";
}

std::filesystem::path file_behind(void* handle, const std::filesystem::path& opened_as) {
    link_map* map = nullptr;
    if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
        return opened_as;
    }
    std::error_code error;
    auto file = std::filesystem::canonical(map->l_name, error);
    return error ? opened_as : file;
}

}  // namespace

SharedLibrary::SharedLibrary(const LibrarySearch& search)
    : what_{search.what},
      advice_{fmt::format("{}, or set {} to the library's file", search.remedy, search.variable)} {
    const auto chosen = environment(search.variable.c_str());
    const auto candidates =
        chosen ? std::vector<std::filesystem::path>{*chosen} : search.candidates;

    std::string tried;
    for (const auto& candidate : candidates) {
        handle_ = open_library(candidate);
        if (handle_ != nullptr) {
            path_ = file_behind(handle_, candidate);
            log_debug("opened {} at {}", what_, path_.string());
            return;
        }
        tried += fmt::format("\n  {}: {}", candidate.string(), why_not_opened(candidate));
    }
    fail(ErrorCode::library_missing, "{} was not found. Gantry tried{}:{}\n{}", what_,
         chosen ? " the file that " + search.variable + " names" : "", tried, advice_);
}

void SharedLibrary::preload_neighbour(const std::string& file_name) const {
    const auto file = path_.parent_path() / file_name;
    if (open_library(file) == nullptr) {
        log_debug("did not open {}: {}", file.string(), why_not_opened(file));
    }
}

void* SharedLibrary::address_of(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) {
        fail(ErrorCode::library_missing, "{} has no {}, so it is too old or is not {}\n{}",
             path_.string(), name, what_, advice_);
    }
    return address;
}

}  // namespace gantry::detail

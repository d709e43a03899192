#include "ptx/compile/headers/header_files.hpp"

#include "ptx/compile/headers/toolkit_headers.hpp"
#include "ptx/compile/probes.hpp"
#include "ptx/host/text_encoding.hpp"
#include "ptx/host/wording.hpp"

#include <algorithm>
#include <filesystem>

namespace gantry::detail {
namespace {

std::string normal_name(std::string_view name) {
    return std::filesystem::path{name}.lexically_normal().string();
}

/// An error and not a failure, since `__has_include` may ask for any file.
std::string text_for_compiler(const Sighting& sighting) {
    if (sighting.bytes.size() > max_source_bytes) {
        return "#error this header is larger than the limit of " + byte_size(max_source_bytes);
    }
    Decoded decoded = decode(sighting.bytes);
    const std::string& problem = sighting.problem.empty() ? decoded.problem : sighting.problem;
    if (problem.empty()) {
        return std::move(decoded.text);
    }
    const auto lines = static_cast<std::size_t>(std::ranges::count(decoded.text, '\n'));
    return std::string(lines, '\n').append("#error ").append(problem);
}

/// `#pragma once` goes by this.
std::uint64_t made_up_inode(std::string_view path) {
    return std::hash<std::string>{}(normal_name(path));
}

}  // namespace

HeaderFiles::HeaderFiles(const Job& job)
    : job_{&job}, source_folder_{job.name.substr(0, job.name.rfind('/') + 1)} {}

const Header* HeaderFiles::given(std::string_view name) const {
    if (job_->headers.empty()) {
        return nullptr;
    }
    const std::string normal = normal_name(name);
    const auto found = std::ranges::lower_bound(job_->headers, normal, {}, &Header::name);
    return found != job_->headers.end() && found->name == normal ? &*found : nullptr;
}

std::pair<Root, std::string> HeaderFiles::rooted(const std::string& path) const {
    if (path.starts_with(built_in_folder)) {
        return {Root::built_in, path.substr(built_in_folder.size())};
    }
    if (path.starts_with(callback_folder)) {
        return {Root::callback, normal_name(path.substr(callback_folder.size()))};
    }
    // The last first, since include/cccl is inside include.
    const std::vector<std::string>& toolkit = job_->surroundings.toolkit;
    for (std::size_t i = toolkit.size(); i-- != 0;) {
        const std::size_t name = path.find_first_not_of('/', toolkit[i].size());
        if (path.starts_with(toolkit[i]) && name != toolkit[i].size() && name < path.size()) {
            return {Root{static_cast<std::uint64_t>(Root::toolkit) + i}, path.substr(name)};
        }
    }
    return {Root::working_folder, path};
}

HeaderFile* HeaderFiles::find(const std::string& path) {
    if (const auto known = found_.find(path); known != found_.end()) {
        return &known->second;
    }
    if (path.starts_with(given_folder)) {
        const Header* header = given(path.substr(given_folder.size()));
        return header == nullptr ? nullptr
                                 : &(found_[path] = {header->code, 0, made_up_inode(path), true});
    }
    // What happens to lie beside the source must not take the place of a header in memory.
    const bool is_given =
        path.starts_with(source_folder_) && given(path.substr(source_folder_.size())) != nullptr;
    if (is_given || missing_.contains(path)) {
        return nullptr;
    }
    auto [root, name] = rooted(path);
    Sighting sighting = look_for(root, std::move(name), job_->surroundings);
    if (!sighting.dependency.content) {
        missing_.emplace(path, std::move(sighting.dependency));
        return nullptr;
    }
    dependencies_.push_back(sighting.dependency);
    std::string text = text_for_compiler(sighting);
    if (root >= Root::toolkit) {
        adapt_toolkit_header(sighting.dependency.path, text);
    }
    const FileStamp& identity = sighting.identity;
    return &(found_[path] = {std::move(text), identity.device,
                             identity.inode == 0 ? made_up_inode(path) : identity.inode,
                             root == Root::working_folder || root == Root::callback});
}

bool HeaderFiles::is_not_a_header(std::string_view path) const {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    const bool is_scratch = name.starts_with("edg") && name.find('_') != std::string_view::npos &&
                            name.find_first_not_of("0123456789_", 3) == std::string_view::npos;
    return is_scratch || path == job_->name || path == "." || path == job_->surroundings.folder ||
           path == probe_header || path == moved_includes_header || path == "__nv_name_map" ||
           path == "__nv_nvrtc_builtin_header.h" ||
           std::ranges::count(job_->defines, path, &Header::name) != 0;
}

std::vector<Dependency> HeaderFiles::dependencies() const {
    std::vector<Dependency> all = dependencies_;
    for (const auto& entry : missing_) {
        all.push_back(entry.second);
    }
    tidy(all);
    return all;
}

void HeaderFiles::depend_on(const std::vector<Dependency>& more) {
    dependencies_.insert(dependencies_.end(), more.begin(), more.end());
}

std::string without_hidden_folders(std::string log) {
    for (const std::string_view folder : {given_folder, callback_folder}) {
        for (std::size_t at = 0; (at = log.find(folder, at)) != std::string::npos;) {
            log.erase(at, folder.size());
        }
    }
    return log;
}

}  // namespace gantry::detail

#include "ptx/compile/headers/header_files.hpp"

#include "ptx/compile/headers/dependency.hpp"
#include "ptx/compile/headers/host_macros.hpp"
#include "ptx/compile/headers/toolkit_headers.hpp"
#include "ptx/compile/probes.hpp"
#include "ptx/text/text_encoding.hpp"
#include "ptx/text/wording.hpp"

#include <algorithm>
#include <filesystem>

namespace gantry::detail {
namespace {

std::string normal_name(std::string_view name) {
    return std::filesystem::path{name}.lexically_normal().string();
}

/// An error and not a failure, since `__has_include` may ask for any file.
std::string text_for_compiler(const HeaderLookup& lookup) {
    if (lookup.bytes.size() > max_source_bytes) {
        return "#error this header is larger than the limit of " + byte_size(max_source_bytes);
    }
    Decoded decoded = decode(lookup.bytes);
    const std::string& problem = lookup.problem.empty() ? decoded.problem : lookup.problem;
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

bool may_name_relative_path(std::string_view flag) {
    return (flag.find("-I") != std::string_view::npos ||
            flag.find("-include") != std::string_view::npos) &&
           !flag.starts_with("--include-path=/") && !flag.starts_with("--pre-include=gantry-");
}

/// Empty if it is not inside.
std::string_view path_inside(std::string_view folder, std::string_view path) {
    const std::size_t name = path.find_first_not_of('/', folder.size());
    const bool is_inside =
        !folder.empty() && path.starts_with(folder) && name < path.size() && path[name - 1] == '/';
    return is_inside ? path.substr(name) : "";
}

}  // namespace

HeaderFiles::HeaderFiles(const Job& job, const KeptHeaders* kept, Compiler reader)
    : job_{&job},
      kept_{kept},
      adapts_{reader == Compiler::nvrtc},
      has_relative_paths_{!job.name.starts_with('/') ||
                          std::ranges::any_of(job.flags, may_name_relative_path)},
      source_folder_{short_path(job.name)} {
    source_folder_.resize(source_folder_.rfind('/') + 1);
}

std::string_view HeaderFiles::short_path(std::string_view path) const {
    const std::string_view inside = path_inside(working_folder(), path);
    return inside.empty() || path.starts_with("/gantry:") ? path : inside;
}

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
    const std::vector<std::string>& toolkit = job_->header_search.toolkit;
    for (std::size_t i = toolkit.size(); i-- != 0;) {
        if (const std::string_view name = path_inside(toolkit[i], path); !name.empty()) {
            return {Root{static_cast<std::uint64_t>(Root::toolkit) + i}, std::string{name}};
        }
    }
    return {Root::working_folder, path};
}

HeaderFile* HeaderFiles::find_whole(std::string_view whole_path) {
    const std::string path{short_path(whole_path)};
    if (path.starts_with(given_folder)) {
        const Header* header = given(path.substr(given_folder.size()));
        if (header != nullptr && !found_.contains(path)) {
            HeaderFile& file = found_[path] = {path, header->code, 0, made_up_inode(path), true};
            if (adapts_ && is_like_toolkits(path, file.text)) {
                adapt_toolkit_header(header->name, file.text);
            }
        }
    } else if (path.starts_with(source_folder_) && !path.starts_with("/gantry:") &&
               given(path.substr(source_folder_.size())) != nullptr) {
        return nullptr;  // what lies beside the source must not replace a header in memory
    } else if (looked_for_.emplace(whole_path).second) {
        read(whole_path);
    }
    const auto known = found_.find(path);
    return known == found_.end() ? nullptr : &known->second;
}

HeaderFile* HeaderFiles::find(std::string_view whole_path) {
    if (whole_path.starts_with(built_in_folder) ||
        whole_path.find(macros_folder) == std::string_view::npos) {
        return find_whole(whole_path);
    }
    std::string whole{whole_path};
    for (std::size_t at = 0; (at = whole.find(macros_folder)) != std::string::npos;) {
        whole.erase(at, macros_folder.size());
    }
    const HeaderFile* file = find_whole(whole);
    if (file == nullptr) {
        return nullptr;
    }
    const auto [macros, is_new] = found_.try_emplace(std::string{short_path(whole_path)});
    if (is_new) {
        macros->second = {std::string{whole_path}, only_macros(whole, file->text), 0,
                          made_up_inode(std::string{macros_folder} + whole)};
    }
    return &macros->second;
}

void HeaderFiles::read(std::string_view whole_path) {
    const std::string path{short_path(whole_path)};
    auto [root, name] = rooted(std::string{whole_path});
    const HeaderLookup lookup = kept_ != nullptr && root == Root::working_folder
                                    ? kept_->look_for(name)
                                    : look_for(root, std::move(name), job_->header_search);
    dependencies_.push_back(lookup.dependency);
    // It may have been either, and from another working folder the two are different files.
    if (root == Root::working_folder && has_relative_paths_ && path != whole_path) {
        dependencies_.push_back(lookup.dependency);
        dependencies_.back().path = lookup.dependency.content
                                        ? path
                                        : look_for(root, path, job_->header_search).dependency.path;
    }
    if (!lookup.dependency.content) {
        return;
    }
    std::string text = text_for_compiler(lookup);
    if (adapts_ && (root >= Root::toolkit || is_like_toolkits(path, text))) {
        adapt_toolkit_header(lookup.dependency.path, text);
    }
    const FileStamp& identity = lookup.dependency.stamp;
    found_.try_emplace(path, HeaderFile{std::string{whole_path}, std::move(text), identity.device,
                                        identity.inode == 0 ? made_up_inode(path) : identity.inode,
                                        root == Root::working_folder || root == Root::callback,
                                        false, !lookup.problem.empty()});
}

bool HeaderFiles::is_not_a_header(std::string_view path) const {
    path = short_path(path);
    const std::string_view name = path.substr(path.rfind('/') + 1);
    const bool is_scratch = name.starts_with("edg") && name.find('_') != std::string_view::npos &&
                            name.find_first_not_of("0123456789_", 3) == std::string_view::npos;
    return is_scratch || path == short_path(job_->name) || path == "." ||
           path == job_->header_search.folder || path == probe_header ||
           path == moved_includes_header || path == host_macros_header || path == "__nv_name_map" ||
           path == "__nv_nvrtc_builtin_header.h" ||
           std::ranges::count(job_->defines, path, &Header::name) != 0;
}

std::vector<Dependency> HeaderFiles::dependencies() const {
    std::vector<Dependency> all = dependencies_;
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

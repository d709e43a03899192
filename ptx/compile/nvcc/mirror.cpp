#include "ptx/compile/nvcc/mirror.hpp"

#include "ptx/compile/headers/built_in.hpp"
#include "ptx/text/characters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

namespace gantry::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view mirror_root = "files";

/// Each folder on the way to the source has this name, and a link to it has the real one. nvcc
/// resolves the links in its input's path, and hands the result to a shell.
constexpr std::string_view nameless_folder = ".gantry";

std::string folder_part(const std::string& path) {
    return path.substr(0, path.rfind('/') + 1);
}

std::string line_directive(std::string_view name) {
    std::string directive = "#line 1 \"";
    for (const char c : name) {
        const auto byte = static_cast<unsigned char>(c);
        directive += byte < ' ' || c == '"' || c == '\\' || c == '?' ? fmt::format("\\{:03o}", byte)
                                                                     : std::string{c};
    }
    return directive + "\"\n";
}

/// The host compiler has these in their own place, wherever a flag puts them.
bool is_hosts_own(const fs::path& folder, const HeaderSearch& search) {
    const auto is_same = [&](const fs::path& other) {
        std::error_code absent;
        return fs::equivalent(search.folder / folder, other, absent);
    };
    return is_same("/usr/include") || is_same("/usr/local/include") ||
           std::ranges::any_of(search.toolkit, is_same);
}

std::string gantrys_own_folder() {
    return fmt::format("{}{}/", built_in_folder, standard_folder);
}

}  // namespace

Mirror::Mirror(const Job& job, const KeptHeaders* kept, const Workshop& workshop,
               std::span<const std::string> include_dirs)
    : job_{&job}, workshop_{&workshop}, files_{job, kept, Compiler::nvcc} {
    const fs::path beside_source = copy_of_folder(folder_part(job.name));
    fs::path nameless = mirror_root;
    fs::create_directory(workshop.folder() / nameless);
    for (const fs::path& name : beside_source.lexically_relative(workshop.folder() / nameless)) {
        if (name == "." || name.empty()) {
            continue;
        }
        if (name != nameless_folder) {
            fs::create_directory_symlink(nameless_folder, workshop.folder() / nameless / name);
        }
        fs::create_directory(workshop.folder() / (nameless /= nameless_folder));
    }
    links_ = {{folder_part(job.name), nameless.string() + '/'}, {"", "working/"}};
    link("", "working");

    std::vector<std::string> folders;
    if (!job.headers.empty()) {
        folders.emplace_back(given_folder);
    }
    std::ranges::copy_if(include_dirs, std::back_inserter(folders),
                         [&](const auto& one) { return !is_hosts_own(one, job.header_search); });
    folders.push_back(gantrys_own_folder());
    for (const std::string& folder : folders) {
        const std::string name = fmt::format("include{}", include_dirs_.size());
        link(folder, name);
        include_dirs_.push_back({folder.ends_with('/') ? folder : folder + '/', name + '/'});
        links_.push_back(include_dirs_.back());
    }
}

fs::path Mirror::copy_of_folder(const fs::path& real) const {
    const fs::path whole = fs::path{"/"} / job_->header_search.folder / real;
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(whole, error);
    return workshop_->folder() / mirror_root /
           (error ? whole : resolved).lexically_normal().relative_path();
}

void Mirror::link(const std::string& real, const std::string& name) const {
    const fs::path folder = copy_of_folder(real);
    fs::create_directories(folder);
    fs::create_directory_symlink(folder, workshop_->folder() / name);
}

/// A path may pass through a link, or through a folder that it leaves again by `..`.
void Mirror::make_folders_on_way_to(const std::string& path) {
    fs::path so_far;
    for (const fs::path& name : fs::path{path}.parent_path()) {
        const fs::path spelled = copy_of_folder(so_far) / name;
        const fs::path folder = copy_of_folder(so_far /= name);
        made_ += fs::create_directories(folder) ? 1U : 0U;
        if (name.is_relative() && !fs::exists(spelled)) {
            fs::create_directory_symlink(folder, spelled);
            ++made_;
        }
    }
}

bool Mirror::copy(const HeaderFile& file, const std::string& path) {
    if (!copied_.insert(path).second) {
        return false;
    }
    const fs::path place = copy_of_folder(folder_part(path)) / fs::path{path}.filename();
    make_folders_on_way_to(path);
    if (fs::exists(place)) {
        return false;
    }
    // `#pragma once` skips a file that was read under another name.
    const auto [first, is_new] = copy_by_inode_.try_emplace({file.device, file.inode}, place);
    if (is_new) {
        // To show the line of an error, the host compiler reads the file that it is said to be in.
        workshop_->write(
            place,
            (file.is_unread ? "" : line_directive(without_hidden_folders(path))) + file.text);
    } else {
        fs::create_hard_link(first->second, place);
    }
    ++made_;
    return true;
}

std::vector<std::string> Mirror::places_for(const Include& include,
                                            const std::optional<std::string>& folder) const {
    if (include.name.starts_with('/')) {
        return {include.name};
    }
    std::vector<std::string> places;
    if (include.is_quoted && folder) {
        places.push_back(*folder + include.name);
    }
    for (const Link& searched : include_dirs_) {
        // Its other headers stand in for the host's.
        if (searched.real != gantrys_own_folder() || include.name.starts_with("gantry/")) {
            places.push_back(searched.real + include.name);
        }
    }
    return places;
}

void Mirror::copy_what_is_named(std::string_view code, const std::string& path) {
    for (std::deque waiting{std::pair{code, path}}; !waiting.empty(); waiting.pop_front()) {
        const std::string folder = folder_part(waiting.front().second);
        for (const Include& include : includes_in(waiting.front().first).named) {
            for (const std::string& place : places_for(include, folder)) {
                const HeaderFile* file = files_.find(place);
                if (file != nullptr && copy(*file, place)) {
                    waiting.emplace_back(file->text, place);
                }
                if (file != nullptr && include.kind != Include::Kind::next) {
                    break;
                }
            }
        }
    }
}

std::vector<std::string> Mirror::include_dirs() const {
    std::vector<std::string> folders(include_dirs_.size());
    std::ranges::transform(include_dirs_, folders.begin(), &Link::in_workshop);
    return folders;
}

std::string Mirror::add_source(std::string_view code) {
    const std::string path = links_.front().in_workshop + ".gantry-source.cu";
    workshop_->write(path, line_directive(without_hidden_folders(job_->name)).append(code));
    copy_what_is_named(own_texts_[path] = code, job_->name);
    return path;
}

std::string Mirror::add_first_header(std::string_view code) {
    const std::string path = fmt::format("working/.gantry-first-{}.h", own_texts_.size());
    workshop_->write(path, line_directive("options").append(code));
    copy_what_is_named(own_texts_[path] = code, "");
    return path;
}

std::optional<std::string> Mirror::real_path_of(const std::string& opened,
                                                std::span<const std::string> folders) const {
    const std::string path = opened.starts_with("./") ? opened.substr(2) : opened;
    for (const auto& [real, in_workshop] : links_) {
        if (path.starts_with(in_workshop)) {
            return real + path.substr(in_workshop.size());
        }
    }
    const auto holds = [&](const std::string& folder) {
        return path.starts_with((fs::path{folder} / "").native());
    };
    // The host compiler may give a path with its `..` resolved.
    const auto holds_resolved = [&](const std::string& folder) {
        std::error_code absent;
        return holds(fs::weakly_canonical(folder, absent));
    };
    const bool is_hosts = !path.starts_with('/') || std::ranges::any_of(folders, holds) ||
                          std::ranges::any_of(folders, holds_resolved);
    return is_hosts ? std::nullopt : std::optional{path};
}

const HeaderLookup& Mirror::on_host(const std::string& path) {
    auto known = host_files_.find(path);
    if (known == host_files_.end()) {
        known = host_files_.emplace(path, look_for(Root::host, path, job_->header_search)).first;
    }
    return known->second;
}

void Mirror::follow_search(const std::string& includer, const Include& include,
                           std::span<const std::string> folders) {
    const bool stops_at_first = include.kind != Include::Kind::next;
    const auto is_on_host = [&](const std::string& folder) {
        return on_host(fs::path{folder} / include.name).dependency.content && stops_at_first;
    };
    const std::optional<std::string> real = real_path_of(includer, folders);
    if (!real && include.is_quoted && includer.starts_with('/') &&
        is_on_host(folder_part(includer))) {
        return;
    }
    for (const std::string& place :
         places_for(include, real ? std::optional{folder_part(*real)} : std::nullopt)) {
        if (const HeaderFile* file = files_.find(place)) {
            used_.emplace(files_.short_path(place));
            if (copy(*file, place)) {
                copy_what_is_named(file->text, place);
            }
            if (stops_at_first) {
                return;
            }
        }
    }
    static_cast<void>(std::ranges::any_of(folders, is_on_host));
}

/// The preprocessor does not tell of `__has_include`.
void Mirror::follow_tests_in(const std::string& opened, std::span<const std::string> folders) {
    const std::optional<std::string> real = real_path_of(opened, folders);
    const auto own = own_texts_.find(opened.starts_with("./") ? opened.substr(2) : opened);
    std::string_view text;
    if (own != own_texts_.end()) {
        text = own->second;
    } else if (const HeaderFile* file = real ? files_.find(*real) : nullptr) {
        used_.emplace(files_.short_path(file->path));
        text = file->text;
    } else if (opened.starts_with('/')) {
        text = on_host(opened).bytes;
    }
    is_repeatable_ = is_repeatable_ && !(real && mentions_the_time(text));
    if (lower_case(text).find("has_include") == std::string::npos) {
        return;
    }
    const Includes includes = includes_in(text);
    is_repeatable_ = is_repeatable_ && !(real && includes.tests_through_macro);
    for (const Include& include : includes.named) {
        if (include.kind == Include::Kind::test) {
            follow_search(opened, include, folders);
        }
    }
}

bool Mirror::follow(const Preprocessed& run, std::span<const std::string> folders) {
    const std::size_t copies = made_;
    used_.clear();
    is_repeatable_ = true;
    for (const char* implicit : {"stdc-predef.h", "cuda_runtime.h"}) {
        follow_search("", {implicit}, folders);
    }
    for (const auto& [includer, include] : run.includes) {
        follow_search(includer, include, folders);
    }
    for (const std::string& file : run.files) {
        follow_tests_in(file, folders);
    }
    return made_ == copies;
}

std::vector<Dependency> Mirror::dependencies() const {
    std::vector<Dependency> all = files_.dependencies();
    // The rest were copied for branches that were not taken.
    std::erase_if(all, [&](const Dependency& one) {
        return one.root == Root::working_folder && one.content &&
               !used_.contains(files_.short_path(one.path));
    });
    for (const auto& file : host_files_) {
        all.push_back(file.second.dependency);
    }
    tidy(all);
    return all;
}

}  // namespace gantry::detail

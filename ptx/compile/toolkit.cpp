#include "ptx/compile/toolkit.hpp"

#include "ptx/host/environment.hpp"

#include <algorithm>

namespace gantry::detail {

namespace fs = std::filesystem;

std::vector<fs::path> nvrtc_candidates() {
    std::vector<fs::path> files;
    const auto add_folder = [&](const fs::path& folder) {
        for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
            if (std::ranges::find(files, folder / name) == files.end()) {
                files.push_back(folder / name);
            }
        }
    };
    const auto add_toolkit = [&](const fs::path& root) {
        std::error_code error;
        add_folder(fs::is_directory(root / "lib64", error) ? root / "lib64" : root / "lib");
    };
    const auto add_toolkit_named_by = [&](const char* variable) {
        if (const auto root = environment(variable)) {
            add_toolkit(*root);
        }
    };

    add_toolkit_named_by("CUDA_HOME");
    add_toolkit_named_by("CUDA_PATH");
    add_folder({});
    add_toolkit_named_by("CONDA_PREFIX");
    add_toolkit("/usr/local/cuda");
    add_toolkit("/opt/cuda");
    return files;
}

std::vector<fs::path> toolkit_include_dirs(const fs::path& nvrtc_file) {
    // Headers from another toolkit may not compile with this NVRTC, so only its own are taken.
    // Debian's packages put the library one level deeper, in lib/<triplet>.
    const fs::path root = nvrtc_file.parent_path().parent_path();
    std::error_code error;
    for (const fs::path& include : {root / "include", root.parent_path() / "include"}) {
        if (!fs::exists(include / "cuda_fp16.h", error)) {
            continue;
        }
        if (fs::is_directory(include / "cccl", error)) {
            return {include, include / "cccl"};
        }
        return {include};
    }
    return {};
}

}  // namespace gantry::detail

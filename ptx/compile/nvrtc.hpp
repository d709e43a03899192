#pragma once

#include <filesystem>
#include <string>
#include <vector>

/// NVRTC, opened at first use. Both functions throw if it cannot be found.
namespace gantry::detail {

struct NvrtcInfo {
    std::filesystem::path file;
    std::string version;  ///< "13.0"
    std::vector<unsigned> architectures;
    std::vector<std::filesystem::path> include_dirs;
};

const NvrtcInfo& nvrtc_info();

struct MemoryHeader {
    std::string name;
    std::string code;
};

struct NvrtcSettings {
    std::vector<std::string> flags;
    std::vector<MemoryHeader> headers;
    std::vector<std::string> names;  ///< expressions, which are instantiated and mangled
};

struct NvrtcOutput {
    std::string ptx;
    std::string cubin;
    std::string log;
    std::vector<std::string> lowered_names;
};

NvrtcOutput run_nvrtc(const std::string& code, const std::string& file_name,
                      const NvrtcSettings& settings);

}  // namespace gantry::detail

#pragma once

#include "ptx/os/descriptor.hpp"

#include <string>
#include <string_view>

namespace gantry::workbench {

/// Waits until no other process has the turn for `subject`. That is a lock on a hidden file beside
/// the output, which is there only meanwhile.
class Exclusive {
public:
    Exclusive(const std::string& output, std::string_view subject);
    Exclusive(const Exclusive&) = delete;
    Exclusive(Exclusive&&) = delete;
    Exclusive& operator=(const Exclusive&) = delete;
    Exclusive& operator=(Exclusive&&) = delete;
    ~Exclusive();

private:
    std::string path_;
    detail::Descriptor file_;
};

}  // namespace gantry::workbench

#pragma once

#include "ptx/compile/headers/header_files.hpp"
#include "ptx/compile/host_code/triage.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace gantry::detail {

/// Makes a file that was written for nvcc into one that NVRTC takes, by leaving out what NVRTC
/// refuses as host code. A source that compiles is never changed. Nothing that device code could
/// use goes quietly: the use becomes an error.
class HostCode {
public:
    /// It edits the user's headers in `files`.
    HostCode(const Job& job, HeaderFiles& files);

    [[nodiscard]] const std::string& source() const noexcept { return source_; }

    /// Whether any has been seen, so that the host's headers must be there.
    [[nodiscard]] bool is_present() const noexcept { return is_program_ || has_edits_; }

    /// From the log of a compile that failed. Gives whether anything has changed.
    bool leave_out_more(std::string_view log);

    /// Standard headers that the host's would have included, and that the source counts on. They
    /// take long to compile, so none is added before it is missed.
    [[nodiscard]] const NameSet& implied_headers() const noexcept { return implied_; }

    /// The templates that the host code launched, as in `scale<float><<<…>>>`.
    [[nodiscard]] const std::vector<std::string>& launched_instances() const noexcept {
        return launched_;
    }

    /// Their arguments may mean nothing outside the host code. Gives whether there were any.
    bool drop_launched_instances(std::string_view log);

    /// Lines to follow a log, on the host constructs that its errors are about.
    [[nodiscard]] std::string explain(std::string_view log) const;

    /// A line that names what was left out, or nothing.
    [[nodiscard]] std::string summary() const;

private:
    using Texts = std::map<std::string, std::string*>;

    [[nodiscard]] Texts users_texts();
    bool imply_headers(std::span<const Complaint> complaints);
    void apply(const Triage& triage, const Texts& texts);

    const Job* job_;
    HeaderFiles* files_;
    std::string source_;
    int rounds_{0};
    bool has_edits_{false};

    /// It has a host header, a `main` or a launch. Only then may an error be host code's.
    bool is_program_{false};
    std::vector<Omission> omitted_;
    NameSet implied_;
    std::vector<std::string> launched_;
};

}  // namespace gantry::detail

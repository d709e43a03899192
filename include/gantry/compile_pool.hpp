#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/compile.hpp>
#include <gantry/detail/standard.hpp>

#include <cstddef>
#include <future>
#include <memory>
#include <string>

namespace gantry {

namespace detail {
class PoolState;
}

/// Told when a job ends, before its future is ready.
struct CompileProgress {
    std::size_t job{0};  ///< counted from 0, in the order of `submit`
    std::string name{};  ///< of its source
    bool succeeded{false};
    std::size_t finished{0};
    std::size_t submitted{0};
};

/// Set these by name: later releases add fields at the end.
struct PoolOptions {
    /// 0 means one for each core that the process may use.
    unsigned workers{0};

    /// Called on the pool's threads, one call at a time.
    std::function<void(const CompileProgress&)> on_progress{};
};

/// Compiles in parallel, in worker processes. Where none can be started, it compiles in this one.
class GANTRY_API CompilePool {
public:
    explicit CompilePool(PoolOptions options = {});
    CompilePool(const CompilePool&) = delete;
    CompilePool(CompilePool&&) = delete;
    CompilePool& operator=(const CompilePool&) = delete;
    CompilePool& operator=(CompilePool&&) = delete;

    /// Waits for every job, and ends the workers.
    ~CompilePool();

    /// The future gives what `compile` would, or throws its error. Any thread may call this.
    std::future<Image> submit(const Source& source, const CompileOptions& options = {});

private:
    std::unique_ptr<detail::PoolState> state_;
};

}  // namespace gantry

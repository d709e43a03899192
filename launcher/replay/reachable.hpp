#pragma once

#include "launcher/driver/context.hpp"
#include "launcher/replay/capture_file.hpp"
#include "ptx/types/type.hpp"

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace gantry::detail {

/// The memory that a launch can reach from its arguments and variables. It fills in a launch's
/// regions but for their blobs. The context must be current, and the types must outlive it.
class Reachable {
public:
    explicit Reachable(CapturedLaunch& launch) noexcept : launch_{&launch} {}

    /// These come first, since an argument may point into one.
    void add_variable(const std::string& name, std::uint64_t address, std::size_t size,
                      const Type& type);

    void add_argument(LaunchArgument& argument, const Type& type);

    /// For the handle at `at` in a parameter. It leaves alone one
    /// that is null or is none of the context's.
    void add_texture(const Context& context, std::size_t param, std::size_t at, bool is_surface);

    /// Follows the pointers in what has been found, and so on.
    void follow();

    /// The pointers that a region holds now, among the memory that was found.
    [[nodiscard]] std::vector<Link> links_now(std::size_t region);

    [[nodiscard]] ReadBytes reader_of(std::size_t region) const;

private:
    /// A pointer's, which is made only if it is needed.
    using Name = std::function<std::string()>;

    /// Eight bytes of a type that may be a pointer.
    struct Spot {
        std::size_t offset;
        const Type* pointer;  ///< null if only its value can tell
        std::string path;
    };

    /// A region as an array of one type.
    struct View {
        std::size_t start;
        std::size_t stride;
        std::vector<Spot> spots;
    };

    struct Area {
        std::uint64_t address;
        std::vector<View> views{};
        std::set<std::pair<std::string, std::size_t>> seen_as{};
        CUarray array{nullptr};  ///< in place of the address
        Box rows{};              ///< of that array
    };

    static std::vector<Spot> spots_in(const Type& type, std::size_t size);

    std::size_t add_region(CapturedRegion region, std::uint64_t address, std::size_t size);
    [[nodiscard]] std::optional<std::size_t> known_region(std::uint64_t address) const;
    std::optional<std::size_t> region_at(std::uint64_t address, const Name& name);
    std::optional<std::size_t> region_or_its_neighbour(std::optional<std::size_t> starting,
                                                       std::uint64_t address, const Name& name);
    void view(std::size_t region, std::size_t offset, const Type& type);

    std::optional<Link> link_for(std::uint64_t address, const Spot& spot, const std::string& holder,
                                 const Name& name);
    void scan(std::size_t region, const View& view, std::vector<Link>& links);

    CapturedLaunch* launch_;
    std::vector<Area> areas_;
    std::map<std::uint64_t, std::size_t> by_address_;
    std::vector<std::pair<std::size_t, View>> unscanned_;
    std::size_t link_count_{0};
    bool is_complete_{false};
};

}  // namespace gantry::detail

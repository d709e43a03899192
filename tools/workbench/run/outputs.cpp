#include "tools/workbench/run/outputs.hpp"

#include "tools/workbench/arrays/archive.hpp"

#include <map>

namespace gantry::workbench {

UnfinishedOutputs::UnfinishedOutputs(const Device& device, const Plan& plan,
                                     const DeviceRegions& regions) {
    std::map<std::string, std::pair<Output, std::vector<NewMember>>> archives;
    for (std::size_t i = 0; i < plan.regions.size(); ++i) {
        const Region& region = plan.regions[i];
        const auto memory = regions.memory(i);
        if (!memory || region.output.empty()) {
            continue;
        }
        if (region.output_member.empty()) {
            files_.emplace_back(output_of(region)).write([&](const detail::Descriptor& file) {
                write_array(
                    [&](std::size_t at, std::string_view bytes) { file.write_at(at, bytes); },
                    region.layout, reader_of(device, *memory));
            });
            continue;
        }
        auto& [output, members] = archives[detail::real_path(region.output)];
        output = output_of(region);
        members.push_back({region.output_member, region.layout, reader_of(device, *memory)});
    }
    for (const auto& archive : archives) {
        const Output& output = archive.second.first;
        turns_.emplace_back(output.path, "turn");
        files_.emplace_back(output).write([&](const detail::Descriptor& file) {
            write_archive(file, output.path, archive.second.second);
        });
    }
}

void UnfinishedOutputs::finish() {
    const Uninterrupted all_or_none;
    std::ranges::for_each(files_, &OutputFile::finish);
}

}  // namespace gantry::workbench

#include "tools/workbench/arrays/archive.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/arrays/npy.hpp"
#include "tools/workbench/arrays/safetensors.hpp"

#include <filesystem>

namespace gantry::workbench {
namespace {

using detail::printable;

constexpr std::string_view member_suffix = ".npy";

std::size_t chosen_member(const ArrayName& name, const std::vector<std::string>& names) {
    const std::string& wanted = name.member.empty() ? name.usual_member : name.member;
    if (const auto found = std::ranges::find(names, wanted); found != names.end()) {
        return static_cast<std::size_t>(found - names.begin());
    }
    if (name.member.empty() && names.size() == 1) {
        return 0;
    }
    if (names.empty()) {
        detail::fail(ErrorCode::bad_input, "{} has no arrays in it", name.path);
    }
    const std::vector<std::size_t> near = detail::near_names(names, wanted);
    detail::fail(ErrorCode::bad_input,
                 "{} has no array called {}; name one, as in {}:{}. It has {}", name.path,
                 printable(wanted), name.path, printable(names[near.empty() ? 0 : near.front()]),
                 printable(detail::first_few(names, ", ")));
}

ArrayFile open_in_npz(const DataFile& file, const ArrayName& name) {
    const std::size_t size = file.stamp().size;
    std::vector<ZipEntry> entries = read_zip_directory(size, file.reader(), name.path);
    std::erase_if(entries, [](const ZipEntry& one) { return !one.name.ends_with(member_suffix); });
    std::vector<std::string> names(entries.size());
    std::ranges::transform(entries, names.begin(), [](const ZipEntry& one) {
        return one.name.substr(0, one.name.size() - member_suffix.size());
    });
    const std::size_t index = chosen_member(name, names);
    const ZipEntry& entry = entries[index];
    ArrayFile array{.path = name.path, .modified = file.stamp().modified, .member = names[index]};
    const std::size_t data = zip_data_offset(entry, size, file.reader(), name.path);
    std::string start(std::min(entry.size, max_npy_header_bytes), '\0');
    ZipReader{entry, file.reader(data), array.label()}.read(start);
    const NpyHeader header = checked_npy_header(start, entry.size, array.label());
    array.offset = header.size;
    array.layout = header.layout;
    array.zipped = {entry, data};
    return array;
}

ArrayFile open_in_safetensors(const DataFile& file, const ArrayName& name) {
    const TensorList list = read_tensor_list(file.stamp().size, file.reader(), name.path);
    std::vector<std::string> names(list.tensors.size());
    std::ranges::transform(list.tensors, names.begin(), &StoredTensor::name);
    const StoredTensor& tensor = list.tensors[chosen_member(name, names)];
    ArrayFile array{name.path, file.stamp().modified, tensor.offset, {}, tensor.name};
    array.layout = layout_of(tensor, array.label());
    return array;
}

/// Nothing if there is no file yet, or an empty one.
std::optional<DataFile> earlier_archive(const std::string& path) {
    std::error_code absent;
    return std::filesystem::is_regular_file(path, absent) &&
                   !std::filesystem::is_empty(path, absent)
               ? std::optional<DataFile>{std::in_place, path}
               : std::nullopt;
}

bool is_among(std::span<const NewMember> members, std::string_view name,
              std::string_view suffix = "") {
    return std::ranges::any_of(
        members, [&](const NewMember& one) { return one.name + std::string{suffix} == name; });
}

/// New members are compressed if any that was there is.
void write_npz(const detail::Descriptor& file, const std::string& path,
               std::span<const NewMember> members) {
    ZipWriter zip{file};
    bool deflates = false;
    if (const auto old = earlier_archive(path)) {
        for (const ZipEntry& entry : read_zip_directory(old->stamp().size, old->reader(), path)) {
            deflates |= entry.method != 0;
            if (!is_among(members, entry.name, member_suffix)) {
                zip.copy(entry, old->reader(zip_data_offset(entry, old->stamp().size, old->reader(),
                                                            path)));
            }
        }
    }
    for (const NewMember& member : members) {
        Layout layout = member.layout;
        layout.is_fortran = false;
        zip.add(member.name + std::string{member_suffix}, deflates,
                [&](const ZipWriter::Append& append) {
                    write_array([&](std::size_t /*at*/, std::string_view piece) { append(piece); },
                                layout, member.read);
                });
    }
    zip.finish();
}

void write_safetensors(const detail::Descriptor& file, const std::string& path,
                       std::span<const NewMember> members) {
    const auto old = earlier_archive(path);
    TensorList list = old ? read_tensor_list(old->stamp().size, old->reader(), path) : TensorList{};
    std::erase_if(list.tensors,
                  [&](const StoredTensor& one) { return is_among(members, one.name); });
    std::map<std::string, ReadBytes> readers;
    for (const StoredTensor& tensor : list.tensors) {
        readers.emplace(tensor.name,
                        old->reader(tensor.offset));  // NOLINT(bugprone-unchecked-optional-access)
    }
    for (const auto& [name, layout, read] : members) {
        list.tensors.push_back(
            {name, tensor_type_of(layout.element).value_or(""), layout.shape, 0, layout.bytes()});
        readers.emplace(name, read);
    }
    file.write_at(0, lay_out(list));
    for (const StoredTensor& tensor : list.tensors) {
        copy_in_pieces(tensor.bytes, readers.at(tensor.name),
                       [&](std::size_t at, std::string_view piece) {
                           file.write_at(tensor.offset + at, piece);
                       });
    }
}

}  // namespace

ArrayFile open_member(const DataFile& file, const ArrayName& name) {
    return archive_of(name.path) == Archive::npz ? open_in_npz(file, name)
                                                 : open_in_safetensors(file, name);
}

void check_can_add(const std::string& path, const std::string& member, const Layout& layout) {
    constexpr std::size_t longest_name = 4096;
    if (member.size() > longest_name || member != detail::clean_text(member) ||
        member == "__metadata__") {
        detail::fail(ErrorCode::bad_request,
                     "{} cannot have an array called {}; give it one line of UTF-8", path,
                     printable(member));
    }
    const auto old = earlier_archive(path);
    if (archive_of(path) == Archive::npz) {
        if (old) {
            const std::size_t size = old->stamp().size;
            const ReadBytes read = old->reader();
            for (const ZipEntry& entry : read_zip_directory(size, read, path)) {
                zip_data_offset(entry, size, read, path);
            }
        }
        return;
    }
    if (!tensor_type_of(layout.element)) {
        detail::fail(ErrorCode::bad_request,
                     "{} cannot hold {}, which is {}; write it to an .npz or .npy file", path,
                     printable(member), layout.text());
    }
    if (old) {
        read_tensor_list(old->stamp().size, old->reader(), path);
    }
}

void write_archive(const detail::Descriptor& file, const std::string& path,
                   std::span<const NewMember> members) {
    (archive_of(path) == Archive::npz ? write_npz : write_safetensors)(file, path, members);
}

}  // namespace gantry::workbench

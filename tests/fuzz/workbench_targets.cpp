#include "launcher/captures/capture_file.hpp"
#include "tests/fuzz/targets.hpp"
#include "tools/workbench/arrays/npy.hpp"
#include "tools/workbench/plan/expression.hpp"
#include "tools/workbench/plan/members.hpp"
#include "tools/workbench/tune/reports.hpp"

#include <gantry/error.hpp>

#include <array>
#include <sstream>
#include <stdexcept>

namespace gantry::fuzz {
namespace {

template <class Work>
void unless_refused(const Work& work) {
    try {
        work();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the right answer to damage
    }
}

/// `struct { struct { float x; float* p; } v[2]; float* p; }`
detail::TypeRef box_type() {
    using detail::Kind;
    const auto number = detail::share({Kind::floating, "float", 4});
    const auto pointer = detail::pointer_to(number, "float*");
    const auto record = [](std::size_t size, std::vector<detail::Member> members) {
        return detail::share({.kind = Kind::record,
                              .size = size,
                              .members = std::move(members),
                              .has_members = true});
    };
    const auto inner = record(16, {{"x", 0, number}, {"p", 8, pointer}});
    const auto pair = detail::share({.kind = Kind::array, .size = 32, .element = inner});
    return record(40, {{"v", 0, pair}, {"p", 32, pointer}});
}

void set_member(const std::string& line) {
    static const detail::TypeRef type = box_type();
    const workbench::Refuse refuse = [](const std::string& problem) {
        throw Error{ErrorCode::arguments_refused, problem};
    };
    const workbench::Assignment word = workbench::parse_assignment(line);
    const workbench::Target whole{type.get(), 0, type->size, "box"};
    workbench::Plan plan;
    workbench::BufferMaker buffers{plan, 0};
    workbench::ValueBuilder builder{whole, buffers, refuse};
    builder.set(whole, "{}");
    builder.set(part_of(whole, word.path, refuse), word.value);
    for (const workbench::Link& link : builder.finish().links) {
        if (link.at % 8 != 0 || link.at + 8 > type->size || link.region >= plan.regions.size()) {
            throw std::logic_error{"a pointer is not at a pointer's place"};
        }
    }
}

}  // namespace

void npy(std::string_view bytes) {
    workbench::Layout layout;
    unless_refused([&] { layout = workbench::parse_npy_header(bytes, "input").layout; });
    if (workbench::parse_npy_header(npy_header(layout), "copy").layout.text() != layout.text()) {
        throw std::logic_error{"a header does not read back as it was written"};
    }
}

void capture(std::string_view bytes) {
    const auto reading = [](std::string_view all) {
        return [all](std::size_t at, std::span<char> piece) {
            all.copy(piece.data(), piece.size(), at);
        };
    };
    const std::array<std::uint64_t, 3> numbers{1, 72, bytes.size()};
    std::string file{"gantry capture\n\0", 16};
    file.append(reinterpret_cast<const char*>(numbers.data()), sizeof numbers);
    file.append(detail::bytes_of(detail::sum_of(bytes.size(), reading(bytes)))).append(bytes);
    unless_refused([&] { detail::read_capture(file.size(), reading(file), "input"); });
}

void tuning(std::string_view bytes) {
    detail::TuningFile file;
    unless_refused([&] { file = detail::parse_tuning(bytes, "input"); });
    const std::string text = tuning_text(file);
    if (tuning_text(detail::parse_tuning(text, "copy")) != text) {
        throw std::logic_error{"results do not read back as they were written"};
    }
    if (workbench::html_report(file).find("<script") != std::string::npos) {
        throw std::logic_error{"text has become markup"};
    }
    static_cast<void>(workbench::csv_report(file));
}

void words(std::string_view bytes) {
    std::istringstream lines{std::string{bytes}};
    for (std::string line; std::getline(lines, line);) {
        unless_refused([&] { set_member(line); });
        unless_refused([&] {
            const std::array values{workbench::Term{INT64_MIN}};
            static_cast<void>(workbench::Expression{line, {{"A"}, {"float"}}}.evaluate(values));
        });
    }
}

}  // namespace gantry::fuzz

#include "tests/support/gpu.hpp"

#include <cstring>
#include <string_view>

namespace gantry::test {
namespace {

using Words = std::vector<std::uint32_t>;

Words keys_of(const Device& gpu, std::string_view text) {
    auto keys = gpu.allocate<std::uint32_t>(kernels::key_count(text.size()));
    auto values = gpu.allocate<std::uint32_t>(keys.size());
    kernels::hash_keys(gpu.default_stream(), gpu.upload(text), keys, values);
    return gpu.download(keys);
}

void check_text(const Device& gpu, std::size_t size, std::size_t start) {
    INFO(size, " bytes from ", start);
    const auto text = random_values<unsigned char>(size, size);
    Words expected_keys;
    Words expected_values;
    for (std::uint32_t offset = 0; offset + 4 <= size; offset += 2) {
        std::memcpy(&expected_keys.emplace_back(), &text[offset], 4);
        expected_values.push_back(offset);
    }
    const std::size_t count = expected_keys.size();
    expected_keys.resize(count + 4, 1);
    expected_values.resize(count + 4, 1);

    Placed on_device{gpu, text, start};
    Placed keys{gpu, Words(count + 4, 1), start / 4};
    Placed values{gpu, Words(count + 4, 1), start / 3};
    kernels::hash_keys(gpu.default_stream(), on_device.view(), keys.view().view(0, count),
                       values.view().view(0, count));
    CHECK(keys.download(gpu) == expected_keys);
    CHECK(values.download(gpu) == expected_values);
}

TEST_SUITE("bundled") {
    TEST_CASE("the hasher gives the known keys") {
        const Device gpu = require_gpu();
        constexpr std::uint32_t abcd = 1684234849;
        CHECK(keys_of(gpu, "abcd12345678") ==
              Words{abcd, 842097763, 875770417, 909456435, 943142453});
        const Words keys = keys_of(gpu, "abcd123489abcd1234abcd12");
        REQUIRE(keys.size() == 11);
        CHECK(Words{keys[0], keys[5], keys[9]} == Words(3, abcd));
        CHECK(keys_of(gpu, "abcde") == Words{abcd});
        CHECK(keys_of(gpu, "abc").empty());
        CHECK(keys_of(gpu, "").empty());
    }

    TEST_CASE("the hasher equals the CPU at any size and start") {
        const Device gpu = require_gpu();
        for (std::size_t start = 0; start < 8; ++start) {
            for (std::size_t size = 0; size < 36; ++size) {
                check_text(gpu, size, start);
            }
            check_text(gpu, 100'003, start);
        }
    }
}

}  // namespace
}  // namespace gantry::test

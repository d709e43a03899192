#include <gantry/value.hpp>

#include "tests/compatibility/setting.hpp"

#include <gantry/param_packer.hpp>

TEST_CASE("a program written against value.hpp works") {
    using enum gantry::NumberType;
    CHECK(std::array{boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64}.size() ==
          13);
    const std::array<std::byte, 8> bytes{};
    const gantry::Image image = gantry::compile(some_source());
    gantry::ParamPacker packer{image.kernel("scale")};
    CHECK_THROWS(packer.push(gantry::Value::pointer(0x1000, f64)));
    packer.push(gantry::Value::pointer(0x1000))
        .push(gantry::Value::number(f64, bytes))
        .push(gantry::Value{1});
    CHECK(packer.bytes().size() == 16);
    CHECK(gantry::ParamPacker{image.kernel("shape")}
              .push(gantry::Value::object(bytes))
              .bytes()
              .size() == 8);
}

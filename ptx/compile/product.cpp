#include "ptx/compile/product.hpp"

#include <algorithm>

namespace gantry::detail {
namespace {

void write_names(WireWriter& out, const NameMap& names) {
    out.number(names.size());
    for (const auto& [name, symbol] : names) {
        out.text(name).text(symbol);
    }
}

NameMap read_names(WireReader& in) {
    NameMap names;
    for (std::uint64_t left = in.number(); left != 0; --left) {
        std::string name = in.text();
        names.emplace(std::move(name), in.text());
    }
    return names;
}

}  // namespace

void write_product(WireWriter& out, const Product& product) {
    out.text(product.ptx).text(product.cubin).text(product.lto_ir).text(product.log);
    write_names(out, product.probes);
    write_names(out, product.instances);
    out.number(product.dependencies.size());
    for (const auto& [root, path, content, stamp] : product.dependencies) {
        out.number(static_cast<std::uint64_t>(root)).text(path).flag(content.has_value());
        if (content) {
            out.digest(*content).number(stamp.device).number(stamp.inode).number(stamp.size);
            out.number(stamp.modified).number(stamp.changed);
        }
    }
}

Product read_product(WireReader& in) {
    Product product;
    product.ptx = in.text();
    product.cubin = in.text();
    product.lto_ir = in.text();
    product.log = in.text();
    product.probes = read_names(in);
    product.instances = read_names(in);
    const std::uint64_t count = in.number();
    product.dependencies.reserve(std::min<std::uint64_t>(count, 4096));
    for (std::uint64_t i = 0; i < count; ++i) {
        Dependency& dependency = product.dependencies.emplace_back();
        dependency.root = static_cast<Root>(in.number());
        dependency.path = in.text();
        if (in.flag()) {
            dependency.content = in.digest();
            dependency.stamp = {in.number(), in.number(), in.number(), in.number(), in.number()};
        }
    }
    return product;
}

}  // namespace gantry::detail

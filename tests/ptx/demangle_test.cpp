#include "ptx/types/demangle.hpp"
#include "ptx/types/spelling.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/toolkit.hpp"

#include <gantry/image.hpp>

#include <cxxabi.h>
#include <fmt/core.h>

#include <cstdlib>
#include <memory>

namespace gantry::test {
namespace {

/// The C++ library's answer, with no `void` before a template. Empty if it has none.
std::string from_library(const std::string& symbol) {
    const std::unique_ptr<char, decltype(&std::free)> text{
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free};
    const std::string_view found = text ? text.get() : "";
    return std::string{found.substr(found.starts_with("void ") ? 5 : 0)};
}

TEST_CASE("symbols demangle as the C++ library has them") {
    for (const char* symbol : {
             "_Z4fillPii",
             "_ZN8geometry5scaleIfEEvPT_S1_m",
             "_ZL6hiddenv",
             "_ZN12_GLOBAL__N_11kEPVKf",
             "_Z1kPA4_A2_KfPFviEM1SiRS_On",
             "_Z3varIJifEEvDpPKT_",
             "_Z3varIJEEviDpT_",
             "_Z1kI1AIiEJEEvv",
             "_Z1kILi3ELj4ELm5ELb1ELin6ELc65EL4Mode2EEvv",
             "_Z1kIZ4mainEUliE0_EvT_",
             "_Z1kIZ3runIfEvPT_EUlS1_RT0_E_EvS1_",
             "_Z1kISt5arrayIS0_IiLm2EELm3EEEvNT_10value_typeE",
             "_Z1kIXadL_Z5tableEEEvv",
             "_Z1kILi2EEv3VecIfXplT_Li1EEE",
             "_Z1kI1SEvNSt9enable_ifIXsrT_5valueEiE4typeE",
             "_Z1kIZN1AC1EvEUt_EvT_",
             "_Z1kIZNK1AclEiE1B_0EvT_",
             "_Z1kN1A1BB5cxx11E",
         }) {
        CHECK(detail::filtered_declaration_of(symbol) == from_library(symbol));
        // Cut short, it fails at each rule in turn, which the sanitizers watch.
        for (std::string_view part = symbol; !part.empty(); part.remove_suffix(1)) {
            CHECK_FALSE(detail::declaration_of(part).empty());
        }
    }
}

TEST_CASE("the toolkit's own kernels demangle as the C++ library has them" *
          doctest::skip(!has_toolkit_libraries)) {
    const Image curand = Image::read(toolkit_library("libcurand.so")).for_arch("sm_90");
    REQUIRE(curand.kernels().size() > 100);
    for (const Signature& kernel : curand.kernels()) {
        CHECK(detail::filtered_declaration_of(kernel.symbol()) == from_library(kernel.symbol()));
        CHECK(kernel.knowledge() == Knowledge::types);
    }
}

TEST_CASE("a declaration has const first and a static kernel has no prefix") {
    CHECK(detail::declaration_of("_Z1kPKfPKPKc3VecIS3_E") ==
          "k(const float*, const char* const*, Vec<const char* const>)");
    CHECK(detail::declaration_of("__nv_static_9__1_a_cu_f__Z1kPi") == "k(int*)");
    CHECK(detail::name_of("_ZN13_INTERNAL_a_f2ns5limitE") == "ns::limit");
    CHECK(detail::name_of("__nv_static_9__1_a_cu_f_counter") == "counter");
}

/// Each level names the one before twice.
std::string doubling_symbol(int levels) {
    std::string symbol = "_Z1k1PIiiE";
    for (int level = 0; level < levels; ++level) {
        const char digit = static_cast<char>(level < 10 ? '0' + level : 'A' + level - 10);
        symbol += fmt::format("S_IS{0}_S{0}_E", digit);
    }
    return symbol;
}

TEST_CASE("a name that is damaged or would grow without bound is left as it is") {
    CHECK(detail::declaration_of(doubling_symbol(1)) ==
          "k(P<int, int>, P<P<int, int>, P<int, int>>)");
    for (const std::string& symbol :
         {doubling_symbol(35), "_Z1k" + std::string(60'000, 'P') + "i", std::string{"_Z1kS0_"},
          std::string{"_Z9k"}, std::string{"_Z1kIT_EvT_"}, std::string{"_Z1kT_"},
          std::string{"f"}}) {
        CHECK(detail::declaration_of(symbol) == symbol);
        CHECK_FALSE(detail::parameters_of(symbol).has_value());
    }
}

TEST_CASE("a name past the C++ library's limit is read") {
    const std::string symbol = "_Z1k" + std::string(3000, 'f');
    CHECK(detail::parameters_of(symbol).value_or(std::vector<detail::TypeRef>{}).size() == 3000);
}

TEST_CASE("template arguments compare the same from any scope") {
    CHECK(detail::comparable("const a::B<c::D, 3ul>::E*, unsigned long long, f(int)::G<x::Y>") ==
          "constE*,unsignedlong,G<Y>");
}

}  // namespace
}  // namespace gantry::test

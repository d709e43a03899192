#include "tests/support/damage.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/files.hpp"
#include "tools/workbench/arrays/npy.hpp"

namespace gantry::test {

TEST_CASE(
    "random damage to a header or an index or results or arguments gives an error or a sound "
    "result") {
    check_damaged(workbench::npy_header({present(detail::number_called("c64")).format, {30, 4}}),
                  fuzz::npy);
    const std::string capture = contents_of(case_file("workbench/format-2.capture"));
    check_damaged(capture.substr(capture.rfind("\10add_into")), fuzz::capture);
    check_damaged(contents_of(case_file("workbench/format-1.tuning.json")), fuzz::tuning);
    check_damaged("box.v[1]={f32:2,null}\nbox.p=random:3x4:f32\n(A + 2) * 3 <= 9 || !float",
                  fuzz::words);
    check_damaged("k<A>\nA=1..8*2,12\n32..96+32,16x16\nA * N < 9000\n\n\nN,3\nA\n2\nA * 4\n1.5GiB",
                  fuzz::flags);
}

}  // namespace gantry::test

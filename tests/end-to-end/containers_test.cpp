// The toolkit's containers are built by real nvcc, and read in a program that needs no GPU.
#include "end-to-end/sessions.hpp"

namespace gpudap::test {
namespace {

std::string elements_of(const Variable& container) {
    std::string text;
    for (const Variable& element : container.children()) text += element.name + "=" + element.value + " ";
    return text;
}

void check_listing(const Frame& frame) {
    CHECK(frame.local("near") == "size=3 {11, 22, 33}");
    CHECK(elements_of(frame.variable("near")) == "[0]=11 [1]=22 [2]=33 ");
    CHECK(frame.local("none") == "size=0");
    CHECK(frame.local("far") == "size=2 {0.5, 1.5}");
    CHECK(frame.local("samples") == "size=2 {-1, 2}");
    CHECK(frame.local("plain") == "{8, 9}");
    CHECK(frame.local("middle") == "size=2 {6, 7}");
    CHECK(frame.local("fixed") == "size=3 {5, 6, 7}");
    CHECK(frame.local("sums") == "{0, 1, 2, 3, 4, 5, 6, 7}");
    CHECK(frame.variable("wide")["[1]"].value == "{x = 5, y = 6, z = 7, w = 8}");

    const Variable model = frame.variable("model");
    CHECK(elements_of(model["weights"]) == "[0]=0.25 [1]=0.75 ");
    CHECK(elements_of(model["table"]["[1]"]) == "[0]=4 [1]=5 [2]=6 ");
    CHECK(frame.evaluate(model["table"]["[1]"]["[2]"].evaluate_name).value == "6");
    CHECK(frame.variable("many").indexed == 100'000);
    CHECK(frame.variable("many").children({{"start", 99'999}, {"count", 1}}).at(0).value == "8");
}

void check_expressions(const Frame& frame) {
    CHECK(frame.evaluate("samples[0] + middle[1] + fixed[2] + sums[3] + model.table[1][0]").value == "20");
    CHECK(frame.evaluate("middle.size() * fixed.size() + far.size()").value == "8");
    // A subscript of a pointer to containers, or of an array of them, picks a container.
    CHECK(frame.evaluate("(&model.table[0])[1][2]").value == "6");
    CHECK(frame.evaluate("pairs[1][0]").value == "3");
    CHECK(frame.evaluate("pairs[1].size()").value == "2");
    CHECK(frame.variable("near").set("[1]", "23").value == "23");
    CHECK(frame.evaluate("near").value == "size=3 {11, 23, 33}");
}

void check_buffers(const Frame& frame, const TemporaryFolder& folder) {
    const auto dumped = [&](const std::string& buffer) {
        frame.evaluate("gpu dump " + buffer + " a.csv overwrite", "repl");
        return read_text(folder / "a.csv");
    };
    CHECK(dumped("far") == "0.5\n1.5\n");
    CHECK(dumped("model.table") == "1,2,3\n4,5,6\n");
    CHECK(dumped("wide") == "1,2,3,4\n5,6,7,8\n");
    CHECK(dumped("many middle.size()") == "7\n7\n");
    CHECK_THROWS_WITH(dumped("near 4"), has("'near' has only 3 elements"));
    CHECK_THROWS_WITH(dumped("none"), has("is empty"));
    CHECK_THAT(frame.evaluate("gpu find many where value != 7", "repl").value, has("[99999]: 8"));
}

}  // namespace

TEST_CASE("containers: those of Thrust, cuda::std and WMMA open, take subscripts and dump as arrays do") {
    const TemporaryFolder folder;
    const std::string source = fixture("host/containers.cu");
    const Outcome build = run({need_cuda_13("nvcc"), "-g", "-w", "-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP",
                               source, "-o", folder / "program"});
    REQUIRE(build.errors.empty());
    for (const std::string& debugger : {need_program("gdb"), need_cuda_gdb()}) {
        INFO(debugger);
        Debug debug;
        debug.launch({{"program", folder / "program"}, {"cwd", folder.path()}, {"debuggerPath", debugger}});
        debug.break_at(source, {{{"line", mark(source, "end")}, {"condition", "middle[0] == 6 && far[1] > 1"}},
                                mark(source, "use")});
        debug.run_to_stop();
        REQUIRE(debug.frame().line == mark(source, "end"));
        check_listing(debug.frame());
        check_expressions(debug.frame());
        check_buffers(debug.frame(), folder);

        debug.move("continue");
        CHECK(debug.frame().local("passed") == "size=3 {11, 23, 33}");
        CHECK(debug.frame().evaluate("*pointed").value == "size=2 {0.5, 1.5}");
        // The program has this `operator[]`, whose result is an object that stands for the element.
        if (debugger == need_cuda_gdb()) CHECK(debug.frame().evaluate("(double)(*pointed)[1] + 1").value == "2.5");
        debug.console("set var pointed->m_size = 99");
        CHECK_THAT(debug.frame().evaluate("*pointed").value, has("not valid"));
        debug.finish();
    }
}

}  // namespace gpudap::test

// What a launch has numba and CuPy compile. Both are constructed here, and tests/on-gpu runs the real ones.
#include <filesystem>

#include "support/catch.hpp"
#include "support/debug.hpp"
#include "support/fixtures.hpp"
#include "support/needs.hpp"

namespace gpudap::test {
namespace {

class PythonProject {
public:
    PythonProject() {
        need_program("python3");
        add("site-packages/cupy/cuda/compiler.py", R"(
def _compile_module_with_cache(source, options=(), *, arch=None):
    print(source.split("\n")[0].replace(__import__("sys").path[0], "."), *options, arch)
)");
        add("site-packages/numba/cuda/compiler.py", "def compile_extra(func, flags): print(flags.error_model)\n");
        add("site-packages/numba/cuda/dispatcher.py", R"(
import types
from numba.cuda import compiler
class CUDADispatcher:
    def __init__(self, py_func, targetoptions):
        print(py_func.__name__, targetoptions.get("debug"), targetoptions.get("opt"), end=" ")
        model = "python" if targetoptions.get("debug") else "numpy"
        compiler.compile_extra(func=py_func, flags=types.SimpleNamespace(error_model=model))
    def enable_caching(self): print("cached")
def librarys(): pass
)");
    }

    void add(const std::string& name, const std::string& text) const {
        std::filesystem::create_directories(std::filesystem::path(folder_ / name).parent_path());
        write_text(folder_ / name, text);
    }
    std::string output_of(const std::string& script, Json config = Json::object()) const {
        add("main.py", script);
        config["program"] = folder_ / "main.py";
        config["env"] = {{"PYTHONPATH", folder_ / "site-packages"}};
        Debug debug;
        debug.launch(config);
        debug.start();
        CHECK(debug.wait_for_exit() == 0);
        debug.finish();
        return debug.output();
    }

private:
    TemporaryFolder folder_;
};

}  // namespace

TEST_CASE("Python kernels: CuPy compiles the user's source for debugging, with the lines that it has in its file") {
    const PythonProject project;
    project.add("beside.cu", "\n// Read from a file.\n__global__ void d() {}\n");
    const std::string script = R"py(import sys, textwrap
from cupy.cuda import compiler
build = compiler._compile_module_with_cache
build(r"""

__global__ void a() {}
""", ("-lineinfo", "-DN=4"), arch=90)
build(textwrap.dedent("""\
    __global__ void b() {}
    """), ("-G",))
build("__global__ void c() {\n"
      "}\n")
build(open(sys.path[0] + "/beside.cu").read())
build("__global__ void %s() {}" % sys.argv[0][-2:])
)py";
    CHECK(project.output_of(script) ==
          "#line 6 \"./main.py\" -DN=4 -G 90\n#line 9 \"./main.py\" -G None\n#line 11 \"./main.py\" -G None\n"
          "#line 2 \"./beside.cu\" -G None\n__global__ void py() {} None\n");
    CHECK_THAT(project.output_of(script, {{"debugPythonKernels", false}}), !has("#line"));
}

TEST_CASE("Python kernels: numba compiles the user's for debugging, with the same arithmetic and no cache") {
    CHECK(PythonProject().output_of(R"(import sys
class AsksAllOthers:
    def find_spec(self, *given):
        return next(filter(None, (each.find_spec(*given) for each in sys.meta_path if each is not self)), None)
sys.meta_path.insert(1, AsksAllOthers())
from numba.cuda.dispatcher import CUDADispatcher, librarys
def plain(): pass
def asked(): pass
CUDADispatcher(plain, targetoptions={"opt": True}).enable_caching()
CUDADispatcher(asked, {"debug": True}).enable_caching()
CUDADispatcher(librarys, {}).enable_caching()
)") == "plain True False numpy\nasked True None python\ncached\nlibrarys None None numpy\ncached\n");
}

TEST_CASE("Python kernels: numba gives the int64 behind a pointer a type of its own, and no other") {
    const PythonProject project;
    project.add("site-packages/numba/cuda/debuginfo.py", R"(
class Module:
    def add_debug_info(self, kind, fields): return fields["name"]
class DIBuilder:
    module = Module()
    def _var_type(self, lltype, size):
        if hasattr(lltype, "pointee"): return self._var_type(lltype.pointee, size) + "*"
        return self.module.add_debug_info("DIBasicType", {"name": "int" + lltype[1:]})
)");
    CHECK(project.output_of(R"(from types import SimpleNamespace as Pointer
from numba.cuda.debuginfo import DIBuilder
print(*(DIBuilder()._var_type(each, 8) for each in (Pointer(pointee="i64"), "i64", Pointer(pointee="i32"))))
)") == "long* int64 int32*\n");
}

TEST_CASE("Python kernels: the user's own sitecustomize still runs, and an unknown release is told of") {
    const PythonProject project;
    project.add("site-packages/sitecustomize.py", "own = 'kept'\n");
    project.add("site-packages/cupy/cuda/compiler.py", "");
    CHECK_THAT(project.output_of(R"(import sys, sitecustomize, cupy.cuda.compiler
print(sitecustomize.own, any("/gpu-dap/python-" in each for each in sys.path))
)"),
               has("kept False") && has("does not know this release of cupy"));
}

}  // namespace gpudap::test

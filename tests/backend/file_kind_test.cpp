#include "backend/file_kind.hpp"

#include "support/catch.hpp"

namespace gpudap::test {

TEST_CASE("file kinds: a project is the user's even under /usr/src, and installed sources are not") {
    for (const char* const path : {"/home/a/k.cu", "/usr/src/app/k.cu", "/usr/local/src/k.cu", "/opt/project/k.cu"}) {
        CAPTURE(path);
        CHECK(backend::is_users_source(path));
        CHECK(backend::is_users_translation_unit(path));
    }
    for (const char* const path :
         {"/usr/include/c++/12/vector", "/usr/local/cuda/include/mma.h", "/usr/src/debug/a.cpp",
          "/opt/rocm/include/hip/a.h", "/opt/conda/a.cpp", "/tmp/k.stub.c", "../csu/start.c"}) {
        CAPTURE(path);
        CHECK_FALSE(backend::is_users_source(path));
    }
}

}  // namespace gpudap::test

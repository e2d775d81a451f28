# Designated initialisers leave out the members that keep their defaults.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 raises these inside std::string and std::optional on correct code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # In a unity build it takes each source for a header, whose coroutines may not hold its own private types.
  add_compile_options(-Wno-subobject-linkage)
endif()
if(GPU_DAP_WERROR)
  add_compile_options(-Werror)
endif()

# Most of the adapter's resident memory is its own code, so the linker drops the functions that nothing calls.
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections)

if(GPU_DAP_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  if(NOT GPU_DAP_FUZZ)
    # These check every use of a pointer, which doubles the build's time and triples its size. ASan sees most of their faults.
    add_compile_options(-fno-sanitize=null,alignment,vptr,pointer-overflow)
  endif()
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # Relocating the sanitizers' tables is half of the time that a program takes to start, and the tests start thousands.
  add_link_options(-fsanitize=address,undefined -no-pie)
endif()

if(GPU_DAP_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(GPU_DAP_STATIC)
  add_link_options(-static)
  # Distributions ship fmt as a shared library only.
  set(GPU_DAP_FMT fmt::fmt-header-only)
  find_library(GPU_DAP_PUGIXML libpugixml.a REQUIRED)
else()
  set(GPU_DAP_FMT fmt::fmt)
  set(GPU_DAP_PUGIXML pugixml::pugixml)
endif()

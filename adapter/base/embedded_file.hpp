#pragma once

#include <string_view>

/// This defines `NAME()`, which gives the bytes of the file that the build has named for this source.
// NOLINTBEGIN(modernize-avoid-c-arrays, bugprone-macro-parentheses): only the assembler knows the size.
#define GPU_DAP_EMBED_FILE(NAME)                                                                         \
    __asm__(".pushsection .rodata\n.global " #NAME "_start, " #NAME                                      \
            "_end\n"                                                                                     \
            ".hidden " #NAME "_start, " #NAME "_end\n" #NAME "_start: .incbin \"" GPU_DAP_FILE_OF_##NAME \
            "\"\n" #NAME "_end:\n.popsection");                                                          \
    extern "C" const char NAME##_start[];                                                                \
    extern "C" const char NAME##_end[];                                                                  \
    namespace {                                                                                          \
    std::string_view NAME() {                                                                            \
        return {NAME##_start, NAME##_end};                                                               \
    }                                                                                                    \
    }
// NOLINTEND(modernize-avoid-c-arrays, bugprone-macro-parentheses)

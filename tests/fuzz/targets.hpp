// What the fuzzers try. Each takes any bytes, and throws if a rule is broken.
#pragma once

#include <string_view>

namespace gpudap::test {

void fuzz_mi_parser(std::string_view input);
void fuzz_framing(std::string_view input);
void fuzz_log_readers(std::string_view input);
void fuzz_gpu_grammar(std::string_view input);
void fuzz_solver(std::string_view input);
void fuzz_expression(std::string_view input);

}  // namespace gpudap::test

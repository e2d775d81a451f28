// Each takes the folder that the samples are built in, prints its figures, and throws if a result is wrong.
#pragma once

#include <string>

namespace gpudap::test {

void bench_views(const std::string& samples);
void bench_search(const std::string& samples);

}  // namespace gpudap::test

// A probe reads through a pointer only where the memory is known to be good, so the helper follows what the program
// allocates. A range that it misses costs only speed.
#pragma once

#include "backend/cuda/helper/driver.hpp"
#include "backend/cuda/helper/shared_memory.hpp"

namespace gpudap::backend::helper {

Result on_allocate(Call& call);
Result on_allocate_rows(Call& call);
Result on_allocate_in_stream(Call& call);
Result on_allocate_from_pool(Call& call);
Result on_set_access(Call& call);
Result on_get_variable(Call& call);
Result on_free(Call& call);
Result on_free_other(Call& call);
Result on_unmap(Call& call);

// The rest need the lock. `owner` is whatever the range goes away with.
void add_readable(AddressRange range, Word context, const void* owner = nullptr, std::uint32_t number = 0);
void forget_readable_of(const void* owner);
void forget_allocations();
/// This changes whenever the ranges do.
std::uint64_t readable_version();
void list_readable(Word context, ModuleState::Table& table);

}  // namespace gpudap::backend::helper

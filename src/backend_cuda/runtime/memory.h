// Allocating, copying and writing memory for the core. core/backend.h gives the contracts.
#pragma once

#include "core/backend.h"

namespace pp
{

struct Session;

void prefetch(pp_call *call, const void *ptr, size_t bytes);
void *allocate(pp_call *call, parprim_memory kind, size_t bytes);
parprim_status release(pp_call *call, parprim_memory kind, void *ptr);
void *take_scratch(pp_call *call, size_t bytes);
void return_scratch(pp_call *call, void *ptr);
parprim_status trim(pp_call *call);
parprim_status store(pp_call *call, void *dst, uint64_t value, size_t size);
parprim_status copy(pp_call *call, void *dst, const void *src, size_t bytes);

// Copies a host list that the core has read, and so has not followed through its allocations. The
// host's share of that overlaps the stream's earlier work.
parprim_status upload_list(const Session &session, void *dst, const void *list, size_t bytes);

} // namespace pp

/* Measures the scratch that parprim needs, by supplying it. */
#pragma once

#include "work.h"

namespace bench
{

/* Makes one call with a counting allocator, and returns the most bytes that it held at once. */
size_t peak_scratch(parprim_policy policy, const std::function<void(const parprim_policy &)> &call);

} // namespace bench

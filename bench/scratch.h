/* Measures the scratch that parprim needs, by supplying it. */
#pragma once

#include "work.h"

namespace bench
{

/* Makes one call with a counting allocator, and returns the most bytes that it held at once. */
size_t peak_scratch(const Work &work, parprim_policy policy);

} // namespace bench

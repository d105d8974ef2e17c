/* Every task that a Place can run. A closed list lets the GPU's place compile a kernel for each. */
#pragma once

#include "assembly_tasks.h"
#include "companion_tasks.h"
#include "table_tasks.h"
#include "tasks.h"

#include <variant>

namespace bench
{

struct Task {
    template <class Function>
    Task(const Function &function) : function(function)
    {
    }

    std::variant<FillKeys, FillPositions, FillOffsets, Poison, Fingerprint, HashContents,
                 CountDisorder, FollowIndices, CountBadSteps, WeighItems, FillNumbers,
                 CountWrongNumbers, FillValues, CountMisplaced, CountPassing, CountBadCopies,
                 CountBadRuns, CountBadBounds, CountBetter, AddProducts, FillValidity, SpellStrings,
                 CountBadRows, WeighTriples, WeighRows>
        function;
};

} // namespace bench

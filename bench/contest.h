/* Times parprim and its peers on work whose output has one check for all of them. */
#pragma once

#include "case.h"
#include "timer.h"

namespace bench
{

struct Contest {
    std::function<void()> poison;   /* spoils the outputs, before each contender */
    std::function<bool()> is_right; /* after each contender */

    template <class W>
    void run(const Options &options, const W &work, const Call &parprim, Result &result) const
    {
        const auto time = [&](const std::string &name, Scratch scratch, const Call &call) {
            poison();
            const double seconds = median_seconds(
                options.budget_seconds, scratch, [] {}, [&] { call(0); });
            if (!is_right())
                result.failures.push_back(name + "'s output is wrong");
            return seconds;
        };
        result.seconds = time("parprim", Scratch::cold, parprim);
        for (const PeerFor<W> *peer : peers<W>())
            if (options.wants_peer(peer->name))
                if (const Call call = peer->prepare(work).call)
                    result.rivals.push_back({peer->name, time(peer->name, Scratch::ready, call)});
    }
};

inline parprim_policy policy_for(const Target &target)
{
    parprim_policy policy = {};
    policy.backend = target.backend;
    return policy;
}

} // namespace bench

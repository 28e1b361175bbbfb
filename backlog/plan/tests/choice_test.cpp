// The choice of snapshots, against trying every subset.
#include <gtest/gtest.h>
#include <backlog/plan.hpp>

#include <bit>
#include <deque>
#include <numeric>

#include "base/spans.h"
#include "base/tests/seeds.h"

namespace backlog {
namespace {

using test::Random;

// Holder ids are ages. Some holders are spared, and the rest are each one offer.
struct Market {
    std::vector<uint32_t> chain_of;
    std::vector<uint32_t> offered;
    std::deque<Spans> sets;
    std::vector<backlog_bin> bins;
    std::vector<uint64_t> masks;  // Of each bin's holders.

    Market(Random& random, uint64_t holders, uint64_t chains) {
        for (uint32_t holder = 0; holder < holders; ++holder) {
            chain_of.push_back(static_cast<uint32_t>(random.below(chains)));
            if (!random.percent(12)) {
                offered.push_back(holder);
            }
        }
    }

    void add(uint64_t mask, uint64_t bytes, bool permanent = false) {
        Spans& spans = sets.emplace_back();
        for (uint32_t holder = 0; holder < chain_of.size(); ++holder) {
            if ((mask >> holder & 1) != 0) {
                append_span(spans, {holder, holder + 1});
            }
        }
        masks.push_back(mask);
        bins.push_back({{spans.data(), static_cast<uint32_t>(spans.size()), count_holders(spans)},
                        {.data = bytes},
                        permanent ? 1U : 0U});
    }

    void add_intervals(Random& random) {
        for (uint64_t count = random.below(30) + 1; count > 0; --count) {
            const uint64_t first = random.below(chain_of.size());
            const uint64_t end = std::min(first + 1 + random.below(9), chain_of.size());
            uint64_t mask = 0;
            for (uint64_t holder = first; holder < end; ++holder) {
                mask |= chain_of[holder] == chain_of[first] ? uint64_t{1} << holder : 0;
            }
            add(mask, 1 + random.below(random.one_of({2, 10, 1000})), random.percent(5));
        }
    }

    [[nodiscard]] uint64_t freed(uint64_t dropped) const {
        uint64_t bytes = 0;
        for (size_t bin = 0; bin < bins.size(); ++bin) {
            const bool goes = (masks[bin] & ~dropped) == 0 && bins[bin].permanent == 0;
            bytes += goes ? bins[bin].amount.data : 0;
        }
        return bytes;
    }

    [[nodiscard]] uint64_t all() const {
        return std::accumulate(offered.begin(), offered.end(), uint64_t{0},
                               [](uint64_t mask, uint32_t id) { return mask | uint64_t{1} << id; });
    }

    [[nodiscard]] uint64_t choose(uint64_t need, backlog_order order = BACKLOG_ORDER_FEWEST) const {
        std::vector<backlog_offer> offers;
        for (const uint32_t& holder : offered) {
            offers.push_back({&holder, 1, chain_of[holder]});
        }
        const backlog_space space{
            .bins = bins.data(), .bin_count = bins.size(), .holder_count = chain_of.size()};
        std::vector<uint8_t> chosen(offers.size());
        check(backlog_choose(&space, offers.data(), offers.size(), need, order, chosen.data()));
        uint64_t mask = 0;
        for (size_t at = 0; at < chosen.size(); ++at) {
            mask |= uint64_t{chosen[at]} << offered[at];
        }
        return mask;
    }

    // As a number, a smaller mask has an older newest holder.
    [[nodiscard]] uint64_t by_brute_force(uint64_t need) const {
        const uint64_t every = all();
        uint64_t best = every;
        for (uint64_t mask = every; mask != 0;) {
            mask = (mask - 1) & every;
            if (std::popcount(mask) <= std::popcount(best) && freed(mask) >= need) {
                best = mask;
            }
        }
        return best;
    }
};

TEST(Choice, OnOneChainItEqualsBruteForce) {
    test::for_each_seed(400, [](uint64_t seed) {
        Random random(seed);
        Market market(random, 1 + random.below(14), 1);
        market.add_intervals(random);
        const uint64_t need = random.below(market.freed(market.all()) + 2);
        EXPECT_EQ(market.choose(need), market.by_brute_force(need));
    });
}

TEST(Choice, OnSeveralChainsItIsAsFewAndAsOld) {
    test::for_each_seed(400, [](uint64_t seed) {
        Random random(seed);
        Market market(random, 1 + random.below(14), 3);
        market.add_intervals(random);
        const uint64_t need = random.below(market.freed(market.all()) + 1);
        const uint64_t chosen = market.choose(need);
        const uint64_t best = market.by_brute_force(need);
        EXPECT_GE(market.freed(chosen), need);
        EXPECT_EQ(std::popcount(chosen), std::popcount(best));
        EXPECT_EQ(std::bit_width(chosen), std::bit_width(best));
    });
}

TEST(Choice, WithAnySharingItIsEnoughAndNoneIsNeedless) {
    test::for_each_seed(400, [](uint64_t seed) {
        Random random(seed);
        Market market(random, 60, 4);
        market.add_intervals(random);
        for (int count = 0; count < 20; ++count) {
            market.add(uint64_t{1} << random.below(60) | uint64_t{1} << random.below(60) |
                           uint64_t{1} << random.below(60),
                       random.below(500));
        }
        const uint64_t need = random.below(market.freed(market.all()) + 1);
        const uint64_t chosen = market.choose(need);
        EXPECT_GE(market.freed(chosen), need);
        for (uint64_t rest = chosen; rest != 0; rest &= rest - 1) {
            EXPECT_LT(market.freed(chosen ^ (rest & -rest)), need);
        }
    });
}

TEST(Choice, OldestTakesTheShortestBeginningThatIsEnough) {
    test::for_each_seed(100, [](uint64_t seed) {
        Random random(seed);
        Market market(random, 30, 2);
        market.add_intervals(random);
        const uint64_t need = random.below(market.freed(market.all()) + 1);
        uint64_t wanted = 0;
        for (size_t at = 0; market.freed(wanted) < need; ++at) {
            wanted |= uint64_t{1} << market.offered[at];
        }
        EXPECT_EQ(market.choose(need, BACKLOG_ORDER_OLDEST), wanted);
    });
}

}  // namespace
}  // namespace backlog

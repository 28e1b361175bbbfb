#include "fsim/study/verifier.h"

#include <fmt/core.h>
#include <backlog/backlog.hpp>

#include <algorithm>
#include <array>
#include <cassert>
#include <iterator>
#include <set>
#include <span>
#include <unordered_map>

#include "support/progress.h"

namespace fsim {
namespace {

constexpr size_t examples_max = 10;

using Spans = std::vector<backlog_holder_span>;

// Start, inode, offset, skip and used.
using Key = std::array<uint64_t, 5>;

struct Leaf {
    const Node* node;
    Spans holders;
};

// One leaf's pointer. A reference has one claim for each copy of its leaf.
struct Claim {
    Pointer pointer;
    uint32_t leaf;
    bool answered = false;

    [[nodiscard]] Key key() const {
        return {pointer.start, pointer.place.inode, pointer.place.offset, pointer.skip,
                pointer.used};
    }
};

// `span` must not begin before the last one does.
void append(Spans& spans, backlog_holder_span span) {
    if (!spans.empty() && spans.back().end >= span.first) {
        spans.back().end = std::max(spans.back().end, span.end);
    } else {
        spans.push_back(span);
    }
}

std::vector<uint32_t> ids_in(std::span<const backlog_holder_span> spans) {
    std::vector<uint32_t> ids;
    for (const backlog_holder_span span : spans) {
        for (uint32_t id = span.first; id < span.end; ++id) {
            ids.push_back(id);
        }
    }
    return ids;
}

std::string describe(Holder holder) {
    return holder.is_head() ? fmt::format("the head of line {}", holder.line)
                            : fmt::format("version {} of line {}", holder.version, holder.line);
}

class Verifier {
public:
    Verifier(const FileSystem& file_system, backlog_index* index)
        : file_system_(file_system), index_(index) {}

    Verdict run(uint64_t slice_pointers);

private:
    void walk_trees();
    void gather_claims(backlog_range slice);
    void check_answer(const backlog_answer& answer);
    const Spans& take_claims(std::vector<Claim>::iterator first);
    void compare(const Key& key, std::span<const backlog_holder_span> expected,
                 std::span<const backlog_holder_span> found);
    void report(const Key& key, const std::vector<uint32_t>& these,
                const std::vector<uint32_t>& without, uint64_t& count, std::string_view verb);
    void note(std::string_view verb, const std::string& what);

    const FileSystem& file_system_;
    backlog_index* index_;
    std::vector<Holder> holders_;  // By the index's ids.
    std::vector<Leaf> leaves_;
    std::vector<Claim> claims_;  // Of the slice, by key.
    size_t next_claim_ = 0;      // The first that does not start before the last answer.
    uint64_t pointer_count_ = 0;
    Spans unmerged_;
    Spans expected_;
    Verdict verdict_;
};

Verdict Verifier::run(uint64_t slice_pointers) {
    backlog::support::Progress progress("Verifying");
    walk_trees();
    const uint64_t slices = pointer_count_ / slice_pointers + 1;
    const uint64_t width = file_system_.space().size() / slices + 1;
    for (uint64_t number = 0; number < slices; ++number) {
        // The last slice runs past the volume, where any answer is an invention.
        const uint64_t start = number * width;
        const backlog_range slice{start, number + 1 == slices ? UINT64_MAX - start : width};
        gather_claims(slice);
        backlog::query(index_, {&slice, 1}, BACKLOG_QUERY_WHOLE_EXTENT,
                       [&](const backlog_answer& answer) {
                           if (answer.start >= slice.start) {
                               check_answer(answer);
                           }
                       });
        for (auto claim = claims_.begin(); claim != claims_.end(); ++claim) {
            if (!claim->answered) {
                compare(claim->key(), take_claims(claim), {});
            }
        }
        progress.update(number + 1, slices);
    }
    return verdict_;
}

void Verifier::walk_trees() {
    std::ranges::transform(backlog::holders(index_), std::back_inserter(holders_), Holder::from);
    const std::set<Holder> listed(holders_.begin(), holders_.end());
    for (const auto& [holder, tree] : file_system_.holders()) {
        if (!listed.contains(holder)) {
            ++verdict_.dropped;
            note("lacks", describe(holder));
        }
    }
    std::unordered_map<const Node*, size_t> numbers;
    for (uint32_t id = 0; id < holders_.size(); ++id) {
        const auto tree = file_system_.holders().find(holders_[id]);
        if (tree == file_system_.holders().end()) {
            ++verdict_.invented;
            note("invents", describe(holders_[id]));
            continue;
        }
        for_each_leaf(tree->second.root(), [&](const Node& leaf) {
            const auto [entry, is_new] = numbers.try_emplace(&leaf, leaves_.size());
            if (is_new) {
                leaves_.push_back({&leaf});
                pointer_count_ += leaf.size();
            }
            append(leaves_[entry->second].holders, {id, id + 1});
            verdict_.references += leaf.size();
        });
    }
}

void Verifier::gather_claims(backlog_range slice) {
    claims_.clear();
    next_claim_ = 0;
    for (uint32_t leaf = 0; leaf < leaves_.size(); ++leaf) {
        for (const Pointer& pointer : leaves_[leaf].node->pointers) {
            if (pointer.start >= slice.start && pointer.start - slice.start < slice.length) {
                claims_.push_back({pointer, leaf});
            }
        }
    }
    std::ranges::sort(claims_, {}, [](const Claim& claim) {
        const auto& [place, start, skip, used] = claim.pointer;
        return (__uint128_t{start} << 96) | (__uint128_t{place.inode} << 64) |
               (uint64_t{place.offset} << 32) | (uint32_t{skip} << 16) | used;
    });
}

// An answer that comes twice, or for an earlier address than the last, is an invention too.
void Verifier::check_answer(const backlog_answer& answer) {
    const auto same_start = [&](const Claim& claim) { return claim.pointer.start == answer.start; };
    while (next_claim_ < claims_.size() && claims_[next_claim_].pointer.start < answer.start) {
        ++next_claim_;
    }
    const auto first = claims_.begin() + next_claim_;
    // Doubling finds the end of an address's claims in a few steps, be they one or a million.
    ptrdiff_t reach = 1;
    while (reach < claims_.end() - first && same_start(first[reach])) {
        reach *= 2;
    }
    const auto last = first + std::min(reach, claims_.end() - first);
    const Key key{answer.start, answer.inode, answer.offset, answer.skip, answer.used};
    const auto claim = std::ranges::lower_bound(first, last, key, {}, &Claim::key);
    const bool known = claim != last && claim->key() == key && !claim->answered &&
                       answer.length == file_system_.space().length_of(claim->pointer.start) &&
                       answer.flags == 0;
    compare(key, known ? std::span(take_claims(claim)) : std::span<const backlog_holder_span>(),
            backlog::spans(answer.holders));
}

// Marks the claims that have the key of `first`, and returns all their holders.
const Spans& Verifier::take_claims(std::vector<Claim>::iterator first) {
    unmerged_.clear();
    for (auto claim = first; claim != claims_.end() && claim->key() == first->key(); ++claim) {
        const Spans& holders = leaves_[claim->leaf].holders;
        unmerged_.insert(unmerged_.end(), holders.begin(), holders.end());
        claim->answered = true;
    }
    std::ranges::sort(unmerged_, {}, &backlog_holder_span::first);
    expected_.clear();
    for (const backlog_holder_span span : unmerged_) {
        append(expected_, span);
    }
    return expected_;
}

void Verifier::compare(const Key& key, std::span<const backlog_holder_span> expected,
                       std::span<const backlog_holder_span> found) {
    const auto same = [](auto a, auto b) { return a.first == b.first && a.end == b.end; };
    if (!std::ranges::equal(expected, found, same)) {
        report(key, ids_in(expected), ids_in(found), verdict_.dropped, "lacks");
        report(key, ids_in(found), ids_in(expected), verdict_.invented, "invents");
    }
}

void Verifier::report(const Key& key, const std::vector<uint32_t>& these,
                      const std::vector<uint32_t>& without, uint64_t& count,
                      std::string_view verb) {
    std::vector<uint32_t> ids;
    std::ranges::set_difference(these, without, std::back_inserter(ids));
    count += ids.size();
    if (!ids.empty()) {
        note(verb, fmt::format("a reference to extent {} from inode {}, offset {}, in {}", key[0],
                               key[1], key[2], describe(holders_.at(ids[0]))));
    }
}

void Verifier::note(std::string_view verb, const std::string& what) {
    if (verdict_.examples.size() < examples_max) {
        verdict_.examples.push_back(fmt::format("the index {} {}", verb, what));
    }
}

}  // namespace

Verdict verify(const FileSystem& file_system, backlog_index* index, uint64_t slice_pointers) {
    assert(slice_pointers > 0);
    return Verifier(file_system, index).run(slice_pointers);
}

}  // namespace fsim

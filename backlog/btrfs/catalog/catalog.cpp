// Looks things up across the catalog's segments.
#include "btrfs/catalog/catalog.h"

#include <fmt/core.h>
#include <utility>

namespace backlog::btrfs {
namespace {

constexpr size_t cached_children_max = (4 << 20) / sizeof(Child);

}  // namespace

Catalog::Catalog(std::shared_ptr<Directory> directory, std::span<const SegmentInfo> segments)
    : directory_(std::move(directory)) {
    for (const SegmentInfo& info : segments) {
        segments_.push_back(std::make_unique<Segment>(*directory_, info));
    }
}

std::unique_ptr<Catalog> Catalog::fork() const {
    auto forked = std::make_unique<Catalog>(directory_, std::span<const SegmentInfo>());
    for (const auto& segment : segments_) {
        forked->segments_.push_back(std::make_unique<Segment>(*segment));
    }
    // Each summary counts as a use of its batch, and threads that shared the count would contend.
    for (const std::shared_ptr<SummaryBatch>& batch : batches_) {
        forked->batches_.emplace_back(std::make_shared<std::shared_ptr<SummaryBatch>>(batch),
                                      batch.get());
    }
    return forked;
}

// Only a damaged tree has a block whose first key is not the one in its parent.
std::optional<Bytes> Catalog::find_stored(const Subtree& block, const Key* first) {
    const auto [address, generation] = block.pointer;
    std::optional<Bytes> packed;
    for (size_t i = segments_.size(); first != nullptr && !packed && i-- > 0;) {
        packed =
            segments_[i]->summary(SummaryKey{place_of(block.level, *first), generation, address});
    }
    for (size_t i = segments_.size(); !packed && i-- > 0;) {
        packed = segments_[i]->summary(block.pointer);
    }
    return packed;
}

std::optional<Summary> Catalog::find(const Subtree& block, const Key* first) {
    auto& [cached_pointer, cached] = last_found_[HashPointer()(block.pointer) % last_found_.size()];
    if (cached && cached_pointer == block.pointer) {
        return cached;
    }
    for (const std::shared_ptr<SummaryBatch>& batch : batches_) {
        if (const SplitSummary* packed = batch->find(block.pointer)) {
            return Summary(*packed, batch);
        }
    }
    const std::optional<Bytes> packed = find_stored(block, first);
    if (!packed) {
        return std::nullopt;
    }
    cached = Summary(*packed);
    cached_pointer = block.pointer;
    return cached;
}

Summary Catalog::fetch(const Subtree& block, const Key* first) {
    std::optional<Summary> found = find(block, first);
    if (!found) {
        fail_damaged(directory_->path(), "it lacks tree block ", block.pointer.address,
                     " of generation ", block.pointer.generation);
    }
    if (found->level() != block.level) {
        fail_invalid(fmt::format("tree block {} is used at two levels", block.pointer.address));
    }
    return std::move(*found);
}

Summary Catalog::glance(const Child& child, uint8_t level) {
    if (const std::optional<Bytes> packed = find_stored({child.pointer, level}, &child.key)) {
        if (Summary lent(SplitSummary::of(*packed), nullptr); lent.level() == level) {
            return lent;
        }
    }
    return summary(child, level);
}

Children Catalog::children(const Subtree& node, const Key* first) {
    if (const auto hit = recent_.find(node.pointer); hit != recent_.end()) {
        return hit->second;
    }
    const auto aged = older_.find(node.pointer);
    Children children = aged != older_.end()
                            ? aged->second
                            : std::make_shared<std::vector<Child>>(
                                  fetch(node, first).children(node.pointer.generation));
    if (recent_children_ > cached_children_max) {
        older_ = std::exchange(recent_, {});
        recent_children_ = 0;
    }
    recent_children_ += children->size();
    recent_.emplace(node.pointer, children);
    return children;
}

bool Catalog::is_whole(const Pointer& pointer) {
    return std::ranges::any_of(segments_,
                               [&](const auto& segment) { return segment->is_whole(pointer); });
}

void Catalog::renames(uint64_t inode, std::vector<uint32_t>& steps) {
    for (const auto& segment : segments_) {
        for (const Pair& pair : segment->renames(inode)) {
            steps.push_back(static_cast<uint32_t>(pair.second));
        }
    }
}

std::string Catalog::record(Space space) {
    for (size_t i = segments_.size(); i-- > 0;) {
        if (const std::optional<Bytes> found = segments_[i]->record(space)) {
            return std::string(*found);
        }
    }
    fail_damaged(directory_->path(), "it lacks the description of its volume");
}

void Catalog::check() const {
    for (const auto& segment : segments_) {
        segment->check();
    }
}

bool remove_stray_segments(Directory& directory, std::span<const SegmentInfo> listed) {
    bool found = false;
    for (const std::string& name : directory.list()) {
        if (SegmentInfo::is_file_name(name) &&
            std::ranges::find(listed, name, &SegmentInfo::file_name) == listed.end()) {
            directory.remove(name);
            found = true;
        }
    }
    return found;
}

}  // namespace backlog::btrfs

// The forward view of a volume: one immutable summary for each distinct tree block. With it, any
// indexed tree can be searched or diffed after btrfs has freed it, and with the disk gone.
//
// A catalog is a list of segments, oldest first. Of a record, the newest copy counts.
#pragma once

#include "btrfs/catalog/batch.h"

#include <unordered_map>

namespace backlog::btrfs {

using Children = std::shared_ptr<const std::vector<Child>>;

// It serves one thread at a time.
class Catalog {
public:
    Catalog(std::shared_ptr<Directory> directory, std::span<const SegmentInfo> segments);
    virtual ~Catalog() = default;

    // The segments and summaries that it has now, for another thread. This one must
    // get no further summaries meanwhile.
    [[nodiscard]] std::unique_ptr<Catalog> fork() const;

    // The block's first key, if the caller knows it from its parent, saves a search.
    [[nodiscard]] std::optional<Summary> find(const Subtree& block, const Key* first = nullptr);

    // These are for blocks that the catalog must have.
    [[nodiscard]] Children children(const Subtree& node, const Key* first = nullptr);
    [[nodiscard]] Summary summary(const Subtree& block) { return fetch(block, nullptr); }
    [[nodiscard]] Summary summary(const Child& child, uint8_t level) {
        return fetch({child.pointer, level}, &child.key);
    }
    // The same without a copy, for one pass over many. It is valid until the next call.
    [[nodiscard]] Summary glance(const Child& child, uint8_t level);

    // Whether a segment has the block and all below it. Fastest in address order.
    [[nodiscard]] bool is_whole(const Pointer& pointer);

    // Appends the steps in which the inode's names changed. See NameHistory.
    void renames(uint64_t inode, std::vector<uint32_t>& steps);

    [[nodiscard]] std::string record(Space space);

    // Reads every segment, and checks its checksums.
    void check() const;

protected:
    [[nodiscard]] virtual Summary fetch(const Subtree& block, const Key* first);
    [[nodiscard]] Directory& directory() const { return *directory_; }
    [[nodiscard]] std::vector<std::unique_ptr<Segment>>& segments() { return segments_; }
    // The summaries that are in no segment yet.
    [[nodiscard]] std::vector<std::shared_ptr<SummaryBatch>>& batches() { return batches_; }

private:
    using NodeCache = std::unordered_map<Pointer, Children, HashPointer>;

    [[nodiscard]] std::optional<Bytes> find_stored(const Subtree& block, const Key* first);

    std::shared_ptr<Directory> directory_;
    std::vector<std::unique_ptr<Segment>> segments_;
    std::vector<std::shared_ptr<SummaryBatch>> batches_;
    // A full `recent_` replaces `older_`, so what is in use stays, at no cost per hit.
    NodeCache recent_;
    NodeCache older_;
    size_t recent_children_ = 0;
    // Neighbouring files share a leaf, and are often asked about in turn.
    std::array<std::pair<Pointer, std::optional<Summary>>, 256> last_found_;
};

// Deletes the segment files that are not listed: leftovers of a merge or a crash. Returns whether
// there were any.
bool remove_stray_segments(Directory& directory, std::span<const SegmentInfo> listed);

}  // namespace backlog::btrfs

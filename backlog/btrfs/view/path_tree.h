// A tree of paths with their sizes. A node is its parent and its name: no path is stored, and
// nothing recurses on depth. A parent's id is below those of its children.
#pragma once

#include "base/codec.h"
#include "base/huge_allocator.h"

#include <memory_resource>
#include <span>
#include <vector>

namespace backlog::btrfs {

class PathTree {
public:
    using Id = uint32_t;
    static constexpr Id top = 0;

    // Each extent counts once in each figure.
    struct Sizes {
        uint64_t size = 0;
        uint64_t raw_size = 0;
        uint64_t exclusive = 0;  // What no path outside holds.
        uint64_t live = 0;       // What more than snapshots keep.
        uint64_t share = 0;      // Each extent split equally among its paths.
    };

    // A name can be a file in one snapshot and a directory in another: those are two nodes.
    struct Node {
        Bytes name;
        Id parent = top;
        bool is_directory = true;
        bool is_present = false;  // Whether more than snapshots have it, or anything below it.
        Sizes sizes;
    };

    PathTree() = default;
    PathTree(const PathTree&) = delete;

    // Where the names that are passed to child() must lie, unless they outlive the tree.
    std::pmr::memory_resource& text() { return text_; }
    Bytes keep(Bytes name) { return copy_into(text_, name); }

    // Makes room for about so many nodes.
    void expect(size_t nodes);

    // Both add what is missing.
    Id child(Id parent, Bytes name, bool is_directory);
    Id directory(Bytes path);

    struct File {
        Bytes name;
        Id parent = top;
        Id node = top;
    };
    // Sets the node of each, as child() would, but sooner.
    void add_files(std::span<File> files);

    // Counts an extent that lies at each of `files`, and is live at each of `live`. A file that
    // comes twice gets two shares.
    void count(std::span<const Id> files, std::span<const Id> live, uint64_t length,
               uint64_t raw_length);
    void set_present(Id file) { nodes_[file].is_present = true; }

    // Adds the sizes up. Only the functions below may follow.
    void finish();

    [[nodiscard]] size_t size() const { return nodes_.size(); }
    const Node& operator[](Id node) const { return nodes_[node]; }
    [[nodiscard]] std::span<const Id> children(Id node) const;  // By name.
    [[nodiscard]] std::optional<Id> find(Bytes path, bool is_directory) const;
    [[nodiscard]] std::string path(Id node) const;

    // Calls visit(node, depth) for `from` and what lies below it, in the order of their paths.
    template <typename Visit>
    void walk(Id from, size_t depth_max, Visit&& visit) const {
        for (std::vector<std::span<const Id>> stack{{&from, 1}}; !stack.empty();) {
            if (stack.back().empty()) {
                stack.pop_back();
                continue;
            }
            const Id node = stack.back().front();
            stack.back() = stack.back().subspan(1);
            visit(node, stack.size() - 1);
            if (stack.size() <= depth_max && !children(node).empty()) {
                stack.push_back(children(node));
            }
        }
    }

private:
    // Of a hash table with linear probing. No child is `top`.
    struct Slot {
        uint32_t hash = 0;
        Id node = top;
    };

    void make_slots(size_t nodes);
    Id child(Id parent, Bytes name, bool is_directory, uint32_t hash);

    template <typename Add>
    Id add_once(std::span<const Id> files, Add add);

    std::pmr::monotonic_buffer_resource text_;
    HugeVector<Node> nodes_{1};
    HugeVector<Slot> by_name_{2};
    std::vector<uint64_t> marks_;
    uint64_t mark_ = 0;
    std::vector<Id> children_;
    std::vector<uint32_t> first_children_;
};

// What stands for the name of a file that has none.
std::string unlinked_name(uint64_t inode);

}  // namespace backlog::btrfs

// Searches a tree in the catalog. Only trees that were diffed get here, so their keys are in order.
#include "btrfs/catalog/tree.h"

#include "btrfs/disk/losses.h"

namespace backlog::btrfs {
namespace {

// The last child that starts at or before `key`, or else the first.
auto child_at(std::span<const Child> children, const Key& key) {
    const auto after = std::ranges::upper_bound(children, key, {}, &Child::key);
    return after == children.begin() ? after : after - 1;
}

// Ends at a leaf, or at the childless stand-in for a lost node.
template <typename Choose>
Subtree descend(Catalog& catalog, Subtree at, Choose choose) {
    for (Key first = top_key; at.level > 0; --at.level) {
        const Children children = catalog.children(at, &first);
        if (children->empty()) {
            break;
        }
        const Child& child = *choose(*children);
        at.pointer = child.pointer;
        first = child.key;
    }
    return at;
}

void visit_leaves(Catalog& catalog, std::span<const Child> children, uint8_t level,
                  const KeyRange& wanted, const std::function<void(const Summary&)>& visit) {
    for (auto child = child_at(children, wanted.first);
         child != children.end() && child->key <= wanted.last; ++child) {
        if (level == 0) {
            visit(catalog.summary(*child, 0));
        } else {
            visit_leaves(catalog, *catalog.children({child->pointer, level}, &child->key),
                         level - 1, wanted, visit);
        }
    }
}

}  // namespace

void Tree::for_each_leaf(const Key& first, const Key& last,
                         const std::function<void(const Summary&)>& visit) const {
    if (root_.level == 0) {
        visit(catalog_.summary({top_key, root_.pointer}, 0));
    } else {
        visit_leaves(catalog_, *catalog_.children(root_, &top_key), root_.level - 1, {first, last},
                     visit);
    }
}

std::optional<Inode> Tree::inode(uint64_t number) const {
    const Key key{number, BTRFS_INODE_ITEM_KEY, 0};
    std::vector<Inode> inodes;
    std::vector<InlineExtent> unused;
    for_each_leaf(key, key, [&](const Summary& leaf) { leaf.inodes(inodes, unused); });
    const auto found = std::ranges::find(inodes, number, &Inode::number);
    return found != inodes.end() ? std::optional(*found) : std::nullopt;
}

std::vector<FileExtent> Tree::extents(uint64_t inode) const {
    std::vector<FileExtent> found;
    for_each_leaf({inode, BTRFS_EXTENT_DATA_KEY, 0}, {inode, BTRFS_EXTENT_DATA_KEY, UINT64_MAX},
                  [&](const Summary& leaf) { leaf.extents(inode, found); });
    return found;
}

std::vector<Link> Tree::links(uint64_t inode) const {
    std::vector<Link> found;
    for_each_leaf({inode, BTRFS_INODE_REF_KEY, 0}, {inode, BTRFS_INODE_EXTREF_KEY, UINT64_MAX},
                  [&](const Summary& leaf) {
                      std::vector<Name> names;
                      leaf.names(inode, names);
                      for (const Name& name : names) {
                          found.push_back({name.parent, std::string(name.text)});
                      }
                  });
    return found;
}

std::vector<Entry> Tree::entries(uint64_t directory) const {
    std::vector<Entry> found;
    for_each_leaf({directory, BTRFS_DIR_INDEX_KEY, 0}, {directory, BTRFS_DIR_INDEX_KEY, UINT64_MAX},
                  [&](const Summary& leaf) { leaf.entries(found); });
    std::erase_if(found, [&](const Entry& entry) { return entry.directory != directory; });
    return found;
}

std::vector<uint64_t> Tree::orphans() const {
    std::vector<Entry> found;
    for_each_leaf({BTRFS_ORPHAN_OBJECTID, BTRFS_ORPHAN_ITEM_KEY, 0},
                  {BTRFS_ORPHAN_OBJECTID, BTRFS_ORPHAN_ITEM_KEY, UINT64_MAX},
                  [&](const Summary& leaf) { leaf.entries(found); });
    std::vector<uint64_t> inodes;
    for (const Entry& entry : found) {
        if (entry.directory == BTRFS_ORPHAN_OBJECTID) {
            inodes.push_back(entry.inode);
        }
    }
    return inodes;
}

std::optional<std::string> Tree::path(uint64_t inode) const {
    std::vector<std::string> names;
    while (inode != top_directory) {
        std::vector<Link> found = links(inode);
        if (found.empty() || names.size() == directory_depth_max) {
            return std::nullopt;
        }
        names.push_back(std::move(found[0].name));
        inode = found[0].parent;
    }
    std::string joined;
    for (; !names.empty(); names.pop_back()) {
        joined = join_path(joined, names.back());
    }
    return joined;
}

std::optional<Entry> Tree::resolve(Bytes path, uint64_t from) const {
    Entry at{from, from, true};
    while (!path.empty()) {
        const Bytes name = path.substr(0, path.find('/'));
        path.remove_prefix(std::min(path.size(), name.size() + 1));
        if (name.empty()) {
            continue;
        }
        const std::vector<Entry> inside = entries(at.inode);
        const auto found = std::ranges::find_if(inside, [&](const Entry& entry) {
            return std::ranges::any_of(links(entry.inode), [&](const Link& link) {
                return link.parent == at.inode && link.name == name;
            });
        });
        if (found == inside.end()) {
            return std::nullopt;
        }
        at = *found;
    }
    return at;
}

Pointer Tree::leaf_at(const Key& key) const {
    return descend(catalog_, root_, [&](const auto& children) { return child_at(children, key); })
        .pointer;
}

Subtree Tree::newest_leaf() const {
    const auto newest = [](const std::vector<Child>& children) {
        return std::ranges::max_element(
            children, {}, [](const Child& child) { return child.pointer.generation; });
    };
    return descend(catalog_, root_, newest);
}

std::string join_path(Bytes directory, Bytes name) {
    std::string path(directory);
    path.append(directory.empty() ? "" : "/").append(name);
    // Only a damaged volume has such a name, and it would cut a C string short.
    std::replace(path.end() - static_cast<ptrdiff_t>(name.size()), path.end(), '\0', '?');
    return path;
}

}  // namespace backlog::btrfs

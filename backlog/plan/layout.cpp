// Packs chains into segments, and walks every file over the result to count its fragments.
//
// A segment holds the chains of one owner. So what only old snapshots keep lies apart from live
// data, and is freed when they go.
#include "plan/layout.h"

#include <algorithm>

namespace backlog::plan {
namespace {

constexpr uint32_t nowhere = UINT32_MAX;

struct Place {
    uint32_t proposal = nowhere;
    uint32_t segment = 0;
    uint64_t at = 0;
};

// As much of a chain as one segment can take.
struct Part {
    std::span<const AtomId> atoms;
    bool compressed;
    uint64_t length = 0;
    uint32_t owner = nowhere;
    uint32_t turn = nowhere;
};

class Packer {
public:
    Packer(const Atoms& atoms, const Chains& chains, const backlog_defrag_request& request)
        : atoms_(atoms),
          chains_(chains),
          length_max_(request.segment_length_max == 0 ? UINT64_MAX : request.segment_length_max),
          compressed_max_(request.compressed_length_max),
          block_(std::max<uint64_t>(request.block_length, 1)),
          places_(atoms.count()) {}

    Layout run(std::span<const Shape* const> shapes) {
        for (const std::vector<Chain>& cluster : chains_.clusters) {
            pack(cluster);
        }
        for (const Shape* shape : shapes) {
            follow(*shape);
        }
        return std::move(layout_);
    }

private:
    // Ordered so that the parts of an old extent come close together, which frees it early.
    [[nodiscard]] std::vector<Part> parts_of(std::span<const Chain> cluster) const {
        std::vector<Part> parts;
        for (const Chain& chain : cluster) {
            for (size_t first = 0, end = 0; first < chain.atoms.size(); first = end) {
                Part part{.compressed = chain.compressed};
                for (; end < chain.atoms.size(); ++end) {
                    const AtomId atom = chain.atoms[end];
                    if (end > first && part.length + atoms_[atom].length > length_max_) {
                        break;
                    }
                    part.length += atoms_[atom].length;
                    part.owner = std::min(part.owner, chains_.owner[atom]);
                    part.turn = std::min(part.turn, chains_.turn[atom]);
                }
                part.atoms = std::span(chain.atoms).subspan(first, end - first);
                parts.push_back(part);
            }
        }
        std::ranges::stable_sort(parts, {},
                                 [](const Part& part) { return std::pair(part.turn, part.owner); });
        return parts;
    }

    void pack(std::span<const Chain> cluster) {
        const auto number = static_cast<uint32_t>(layout_.proposals.size());
        std::vector<Segment>& segments = layout_.proposals.emplace_back().segments;
        std::map<std::pair<uint32_t, bool>, uint32_t> open;
        for (const Part& part : parts_of(cluster)) {
            const std::pair kind(part.owner, part.compressed);
            if (const auto found = open.find(kind); found != open.end()) {
                const uint64_t filled = segments[found->second].length;
                if (filled + part.length > length_max_) {
                    open.clear();
                } else if (part.compressed && filled % compressed_max_ != 0 &&
                           filled % compressed_max_ + part.length > compressed_max_) {
                    open.erase(found);  // It would straddle a compressed extent for no reason.
                }
            }
            const auto [entry, is_new] =
                open.try_emplace(kind, static_cast<uint32_t>(segments.size()));
            if (is_new) {
                segments.push_back({.compressed = part.compressed});
            }
            Segment& segment = segments[entry->second];
            for (const AtomId id : part.atoms) {
                const Atom& atom = atoms_[id];
                places_[id] = {number, entry->second, segment.length};
                segment.pieces.push_back({atom.extent, atom.skip, atom.length, segment.length});
                segment.length += atom.length;
                segment.stored += atom.stored;
            }
            if (atoms_[part.atoms.back()].ends_segment) {
                open.erase(entry);
            }
        }
        for (Segment& segment : segments) {
            if (segment.compressed) {
                allow_for_compression(segment);
            }
        }
    }

    // Data that is cut anew may compress a little worse, and each extent is rounded up.
    void allow_for_compression(Segment& segment) const {
        const uint64_t extents = (segment.length - 1) / compressed_max_ + 1;
        const uint64_t blocks = (segment.stored + segment.stored / 4) / block_ + extents;
        segment.stored = std::min(segment.length, blocks * block_);
    }

    [[nodiscard]] Place place_of(const Step& step) const {
        Place place = step.atom == no_atom ? Place{} : places_[step.atom];
        place.at += step.skip;
        return place;
    }

    Effect& effect_on(const Shape& shape, const Place& place) {
        std::vector<Effect>& effects = layout_.proposals[place.proposal].effects;
        if (effects.empty() || effects.back().shape != &shape) {
            effects.push_back({&shape});
        }
        return effects.back();
    }

    void follow(const Shape& shape) {
        bool has_fixed = false;
        bool has_settled = false;
        atoms_.walk(shape, [&](const Step& previous, const Step& step) {
            const Place before = place_of(previous);
            const Place place = place_of(step);
            if (place.proposal != nowhere) {
                repoint(shape, step, place,
                        before.proposal == place.proposal && before.segment == place.segment &&
                            before.at + previous.length == place.at);
            } else if (before.proposal != nowhere && step.continues) {
                --effect_on(shape, before).fragments_removed;
            }
            has_fixed = has_fixed || step.atom == no_atom;
            has_settled = has_settled || (step.atom != no_atom && chains_.settled[step.atom]);
        });
        backlog_verdict verdict = BACKLOG_VERDICT_SETTLED;
        if (shape.fragments > 1 && (has_fixed || has_settled)) {
            verdict = has_fixed ? BACKLOG_VERDICT_FIXED : BACKLOG_VERDICT_NOT_WORTH;
        }
        layout_.verdicts.push_back(verdict);
    }

    void repoint(const Shape& shape, const Step& step, const Place& place, bool will_continue) {
        Segment& segment = layout_.proposals[place.proposal].segments[place.segment];
        Effect& effect = effect_on(shape, place);
        if (segment.compressed) {
            will_continue = will_continue && place.at % compressed_max_ != 0;
            effect.fragments_removed -= static_cast<int64_t>(
                (place.at + step.length - 1) / compressed_max_ - place.at / compressed_max_);
        }
        effect.fragments_removed += (will_continue ? 1 : 0) - (step.continues ? 1 : 0);
        effect.repointed += step.length;

        backlog_repoint* last = segment.repoints.empty() ? nullptr : &segment.repoints.back();
        if (last != nullptr && last->files == shape.files.data() &&
            last->offset + last->length == step.offset && last->at + last->length == place.at) {
            last->length += step.length;
        } else {
            segment.repoints.push_back(
                {shape.files.data(), shape.files.size(), step.offset, place.at, step.length});
        }
    }

    const Atoms& atoms_;
    const Chains& chains_;
    uint64_t length_max_;
    uint64_t compressed_max_;
    uint64_t block_;
    std::vector<Place> places_;  // By atom.
    Layout layout_;
};

}  // namespace

Layout lay_out(std::span<const Shape* const> shapes, const Pool& pool,
               const backlog_defrag_request& request) {
    const bool moves = (request.flags & BACKLOG_DEFRAG_MOVES_EXTENTS) != 0;
    const Atoms atoms(shapes, pool, moves && request.policy != BACKLOG_DUPLICATE,
                      !moves && request.compressed_length_max > 0);
    const Chains chains = choose_chains(shapes, atoms, request);
    return Packer(atoms, chains, request).run(shapes);
}

}  // namespace backlog::plan

// P is the sum of a row's data cells, and Q the sum of 2^i times cell i, both in GF(2^8). Way 0
// solves P for the wanted cell, way 1 solves Q, and each later way solves both while doing without
// one more data cell.
#include "btrfs/disk/parity.h"

#include <isa-l/erasure_code.h>

namespace backlog::btrfs {
namespace {

uint8_t weight_in_q(size_t cell) {
    uint8_t power = 1;
    for (size_t i = 0; i < cell; ++i) {
        power = gf_mul(power, 2);
    }
    return power;
}

}  // namespace

size_t count_rebuilds(const Chunk& chunk) {
    return chunk.parity_cells() == 2 ? 1 + chunk.data_cells() : chunk.parity_cells();
}

bool rebuild(const DeviceSet& devices, const Chunk& chunk, size_t way, uint64_t logical, char* out,
             size_t length) {
    const uint64_t offset = logical - chunk.start;
    const uint64_t row = offset / chunk.row_bytes();
    const size_t data_cells = chunk.data_cells();
    const size_t wanted = offset % chunk.row_bytes() / cell_bytes;

    // In p * P + q * Q each cell has a factor. These p and q make that of a shunned cell zero.
    const uint8_t q = way == 0 ? 0 : 1;
    const uint8_t p = way < 2 ? 1 - q : weight_in_q((wanted + way - 1) % data_cells);
    const auto factor = [&](size_t cell) -> uint8_t {
        if (cell >= data_cells) {
            return cell == data_cells ? p : q;
        }
        return p ^ gf_mul(q, weight_in_q(cell));
    };

    const ReadBuffer buffer(length);
    std::memset(out, 0, length);
    for (size_t cell = 0; cell < chunk.stripes.size(); ++cell) {
        const uint8_t scale = gf_mul(factor(cell), gf_inv(factor(wanted)));
        if (cell == wanted || scale == 0) {
            continue;
        }
        const Stripe& stripe = chunk.stripes[chunk.stripe_of(cell, row)];
        const Device* device = devices.find(stripe.device);
        const uint64_t physical = stripe.offset + row * cell_bytes + offset % cell_bytes;
        if (device == nullptr || device->read(physical, buffer.data(), length) != 0) {
            return false;
        }
        std::array<uint8_t, 256> times{};
        for (size_t value = 0; value < times.size(); ++value) {
            times[value] = gf_mul(scale, static_cast<uint8_t>(value));
        }
        for (size_t i = 0; i < length; ++i) {
            out[i] = static_cast<char>(out[i] ^ times[static_cast<uint8_t>(buffer.data()[i])]);
        }
    }
    return true;
}

}  // namespace backlog::btrfs

// tex, on texture objects. sampler.hpp has the arithmetic.
#include "decoder.hpp"
#include "launch.hpp"

#include <cstring>

namespace hlssim {
namespace {

// The operands. The four channels come first.
constexpr int channel_count = 4, handle_operand = 4, x_operand = 5, y_operand = 6;

const char* name_of_result(Type type) { return type.is_float() ? "f32" : type.is_signed() ? "s32" : "u32"; }

void fetch(Op op, Warp& warp, Lanes lanes, const Texture& texture) {
    const Sampler& sampler = texture.sampler;
    if (op.type != sampler.result_type()) {
        warp.launch->fault(Status::LaunchFailed,
                           fmt::format("the fetch asks for .{}, but the texture gives .{}", name_of_result(op.type),
                                       name_of_result(sampler.result_type())),
                           op, warp.first_thread + std::countr_zero(lanes));
    }
    const Row &x = warp.operand(op, x_operand), &y = warp.operand(op, y_operand);
    std::array<Taps, warp_size> taps;
    for_each_lane(lanes, [&](int lane) {
        taps[lane] = op.source_type.is_float() ? sampler.taps(from_bits<float>(x[lane]), from_bits<float>(y[lane]))
                                               : sampler.taps(int32_t(x[lane]), int32_t(y[lane]));
    });
    const uint8_t* first = warp.launch->access_texels(op, warp, lanes, texture, taps);
    const size_t bytes = sampler.channel.bytes();
    for_each_lane(lanes, [&](int lane) {
        for (int channel = 0; channel < sampler.channels; ++channel) {
            std::array<Bits, 4> values{};
            for (size_t i = 0; i < values.size(); ++i)
                std::memcpy(&values[i], first + texture.offset_of(taps[lane][i]) + channel * bytes, bytes);
            warp.operand(op, channel)[lane] = sampler.blend(taps[lane], values);
        }
        for (int channel = sampler.channels; channel < channel_count; ++channel) warp.operand(op, channel)[lane] = 0;
    });
}

void run_fetch(Op op, Warp& warp, Lanes lanes) {
    const Row& handles = warp.operand(op, handle_operand);
    while (lanes != 0) {
        const int first = std::countr_zero(lanes);
        Lanes same = 0;
        for_each_lane(lanes, [&](int lane) { same |= Lanes(handles[lane] == handles[first]) << lane; });
        fetch(op, warp, same, warp.launch->find_texture(op, handles[first], warp.first_thread + first));
        lanes &= ~same;
    }
}

Handler texture_fetch(Decoder& d) {
    Instruction& op = d.instruction;
    d.require_one_of("2d");
    d.require_one_of("v4");
    op.type = d.take_type("f32 u32 s32");
    op.source_type = d.take_type("f32 s32");
    if (d.vector(true, op.type, Decoder::Width::Exact) != channel_count) d.refuse("needs four destinations");
    if (d.texture_address(op.source_type) != 2) d.refuse("needs two coordinates");
    op.access = Access::ReadOnly;
    op.textured = true;
    return run_fetch;
}

constexpr Mnemonic table[] = {{"tex", texture_fetch}};

} // namespace

std::span<const Mnemonic> texture_mnemonics() { return table; }

} // namespace hlssim

#include "tools/executable.hpp"

#include "tools/errors.hpp"

namespace hlsc {
namespace {

std::string object_for(const Compilation& compilation, const Algorithm& algorithm) {
    if (!runs_here(compilation.target))
        fail("this processor cannot run code for {}; use -arch native", compilation.target.processor);
    return generate_code({algorithm.lowered.get()}, compilation.sources, compilation.target,
                         {.object = true, .embeds_kernel_lines = true})
        .object;
}

} // namespace

hls_type_t runtime_type(Type type) {
    const hls_type_code_t code = type.is_signed_integer() ? hls_type_int
                                 : type == types::bf16    ? hls_type_bfloat
                                 : type.is_float()        ? hls_type_float
                                                          : hls_type_uint;
    return {static_cast<uint8_t>(code), type.bits, 1};
}

PackedArguments::PackedArguments(const Pipeline& pipeline, const Arguments& arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        if (!parameter.is_buffer()) {
            pointers_.push_back(&scalars_.emplace_back(encode(parameter.type, arguments[i].scalar)));
            continue;
        }
        const Array& array = arguments[i].buffer;
        std::vector<hls_dimension_t>& dimensions = dimensions_.emplace_back();
        for (size_t d = 0; d < array.region.size(); ++d) {
            const auto stride = static_cast<int32_t>(array.strides[d]);
            if (stride != array.strides[d])
                fail("{} is too large: a stride of {} elements does not fit 32 bits", parameter.name, array.strides[d]);
            dimensions.push_back(
                {static_cast<int32_t>(array.region[d].min), static_cast<int32_t>(array.region[d].extent), stride, 0});
        }
        pointers_.push_back(&buffers_.emplace_back(hls_buffer_wrap(
            array.data, runtime_type(array.type), static_cast<int32_t>(dimensions.size()), dimensions.data())));
    }
}

PackedArguments::~PackedArguments() {
    for (hls_buffer_t& buffer : buffers_)
        if (buffer.device != 0) hls_device_free(nullptr, &buffer);
}

Executable::Executable(const Compilation& compilation, const Algorithm& algorithm)
    : pipeline_(algorithm.pipeline()), code_(object_for(compilation, algorithm)),
      metadata_(code_.metadata(pipeline_.name)) {}

CallResult Executable::call(const Arguments& arguments) const {
    PackedArguments packed(pipeline_, arguments);
    const int code = call(packed);
    return {code, code == 0 ? "" : hls_last_error()};
}

} // namespace hlsc

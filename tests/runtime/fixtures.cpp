#include "fixtures.hpp"

#include <algorithm>
#include <cstdlib>

Image::Image(hls_dimension_t x, hls_dimension_t y) : dims{x, y} {
    int before = 8, after = 9;
    for (const hls_dimension_t& dim : dims) {
        (dim.stride < 0 ? before : after) += std::abs(dim.stride) * std::max(dim.extent - 1, 0);
    }
    memory.assign(before + after, untouched);
    origin = memory.data() + before;
    buffer = hls_buffer_wrap(origin, i32, 2, dims);
}

int32_t& Image::operator()(int x, int y) {
    return origin[(x - dims[0].min) * dims[0].stride + (y - dims[1].min) * dims[1].stride];
}

Image& Image::fill() {
    for (int y = dims[1].min; y < dims[1].min + dims[1].extent; ++y) {
        for (int x = dims[0].min; x < dims[0].min + dims[0].extent; ++x) (*this)(x, y) = pattern(x, y);
    }
    return *this;
}

bool Image::holds(const std::function<int32_t(int, int)>& want) {
    Image model(dims[0], dims[1]);
    for (int y = dims[1].min; y < dims[1].min + dims[1].extent; ++y) {
        for (int x = dims[0].min; x < dims[0].min + dims[0].extent; ++x) model(x, y) = want(x, y);
    }
    return memory == model.memory;
}

std::vector<std::pair<hls_dimension_t, hls_dimension_t>> layouts(int x, int y, int width, int height) {
    const int strides[][2] = {{1, width}, {1, width + 3}, {height, 1}, {1, -width}, {-1, width}, {3, 3 * width + 1}};
    std::vector<std::pair<hls_dimension_t, hls_dimension_t>> result;
    for (const auto& [across, down] : strides) result.push_back({{x, width, across}, {y, height, down}});
    return result;
}

namespace {

constexpr const char* dimension_names[] = {"x", "y", "z"};
constexpr const char* kernel_name = "pairs_rows";
constexpr hls_argument_t self_argument{"self", hls_argument_scalar, {hls_type_handle, 64, 1}};
constexpr hls_argument_t pairs_arguments[] = {{"src", hls_argument_input, i32, 2, dimension_names},
                                              {"bias", hls_argument_scalar, i32},
                                              self_argument,
                                              {"dst", hls_argument_output, i32, 2, dimension_names}};

/// One thread for each element, and one block for each row. Strides are in bytes.
constexpr const char* pairs_ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry pairs_rows(.param .u64 src, .param .u64 src_x, .param .u64 src_y,
                           .param .u64 dst, .param .u64 dst_x, .param .u64 dst_y, .param .u32 bias)
{
    .reg .b32 %r<4>;
    .reg .b64 %rd<6>;
    mov.u32 %r0, %tid.x;
    mov.u32 %r1, %ctaid.x;
    cvt.u64.u32 %rd0, %r0;
    cvt.u64.u32 %rd1, %r1;
    ld.param.u64 %rd2, [src];
    ld.param.u64 %rd3, [src_x];
    ld.param.u64 %rd4, [src_y];
    mad.lo.s64 %rd2, %rd0, %rd3, %rd2;
    mad.lo.s64 %rd2, %rd1, %rd4, %rd2;
    add.s64 %rd5, %rd2, %rd3;
    ld.global.u32 %r0, [%rd2];
    ld.global.u32 %r1, [%rd5];
    ld.param.u32 %r2, [bias];
    add.s32 %r3, %r0, %r1;
    add.s32 %r3, %r3, %r2;
    ld.param.u64 %rd2, [dst];
    ld.param.u64 %rd3, [dst_x];
    ld.param.u64 %rd4, [dst_y];
    mad.lo.s64 %rd2, %rd0, %rd3, %rd2;
    mad.lo.s64 %rd2, %rd1, %rd4, %rd2;
    st.global.u32 [%rd2], %r3;
    ret;
}
)";

struct PairsCall {
    explicit PairsCall(void** arguments)
        : src(*static_cast<hls_view_t*>(arguments[0])), self(*static_cast<Pairs*>(arguments[2])),
          dst(*static_cast<hls_view_t*>(arguments[3])), x(dst.range[0].min), y(dst.range[1].min),
          width(dst.range[0].extent), height(dst.range[1].extent ? dst.range[1].extent + self.extra_rows : 0) {}

    /// Like generated code, it trusts the plan over the window.
    int64_t stride(const hls_view_t& view, int d) const {
        return 4 * (self.strides[d] ? self.strides[d] : view.window[d].stride);
    }
    int64_t offset(const hls_view_t& view, int column, int row) const {
        return (x + column - view.window[0].min) * stride(view, 0) + (y + row - view.window[1].min) * stride(view, 1);
    }
    int32_t& at(const hls_view_t& view, int column, int row) const {
        return *reinterpret_cast<int32_t*>(view.storage.host + offset(view, column, row));
    }

    int use(hls_call_t* call, uint32_t side) {
        if (self.plans[0].sides != both) return 0;
        const int error = hls_storage_use(call, &src.storage, side, false, "src");
        return error ? error : hls_storage_use(call, &dst.storage, side, true, "dst");
    }

    int on_host(hls_call_t* call, int rows) {
        if (const int error = use(call, host)) return error;
        return parallel_for(call, rows, [&](int row) {
            for (int i = 0; i < width; ++i) at(dst, i, row) = at(src, i, row) + at(src, i + 1, row) + self.bias;
            return 0;
        });
    }

    int on_device(hls_call_t* call, int first_row) {
        if (const int error = use(call, device)) return error;
        uint64_t from = src.storage.device + offset(src, 0, first_row),
                 to = dst.storage.device + offset(dst, 0, first_row);
        int64_t strides[] = {stride(src, 0), stride(src, 1), stride(dst, 0), stride(dst, 1)};
        void* parameters[] = {&from, &strides[0], &strides[1], &to, &strides[2], &strides[3], &self.bias};
        const uint32_t grid[] = {uint32_t(height - first_row), 1, 1};
        return hls_launch(call, 0, grid, width, parameters);
    }

    hls_view_t& src;
    Pairs& self;
    hls_view_t& dst;
    int x, y, width, height;
};

int pairs_check(hls_call_t* call, void** arguments) {
    const PairsCall c(arguments);
    const uint64_t bias = c.self.bias;
    if (c.self.bias > 100) return hls_fail(call, hls_error_scalar_too_large, "bias is %d", &bias);
    return c.src.range[1].extent == 13 ? hls_fail(call, hls_error_require, "unlucky", nullptr) : 0;
}

void pairs_regions(void** arguments, hls_interval_t* needed, hls_interval_t* suggested) {
    const PairsCall c(arguments);
    const hls_interval_t rows{c.y, c.y + c.height - 1};
    const hls_interval_t all[] = {{c.x, c.x + c.width}, rows, {c.x, c.x + c.width - 1}, rows};
    std::copy_n(all, 4, needed);
    if (c.width == 0 || c.height == 0) needed[0] = needed[2] = {0, -1};
    std::copy_n(needed, 4, suggested);
}

int pairs_body(hls_call_t* call, void** arguments) {
    PairsCall c(arguments);
    if (c.self.plans[0].sides == host) return c.on_host(call, c.height);
    if (c.self.plans[0].sides == device) return c.on_device(call, 0);
    const int error = c.on_host(call, 1);
    return error ? error : c.on_device(call, 1);
}

struct Job {
    const std::function<int(hls_call_t*)>& body;
    std::vector<hls_buffer_t*>& outputs;
};

void job_regions(void** arguments, hls_interval_t* needed, hls_interval_t*) {
    for (const hls_buffer_t* output : static_cast<Job*>(arguments[0])->outputs) {
        if (output->dimensions == 0) *needed++ = {0, 0};
        for (int d = 0; d < output->dimensions; ++d) {
            *needed++ = {output->dim[d].min, output->dim[d].min + output->dim[d].extent - 1};
        }
    }
}

} // namespace

Pairs::Pairs(uint32_t sides)
    : plans{{sides, 0, 0, strides}, {}, {}, {sides, 0, 0, strides}}, module{pairs_ptx, 1, &kernel_name, nullptr},
      pipeline{HLS_ABI_VERSION, {"pairs", "cpu", 4, pairs_arguments},
               plans,           sides == host ? nullptr : &module,
               pairs_check,     pairs_regions,
               pairs_body} {}

int Pairs::operator()(hls_buffer_t& src, hls_buffer_t& dst, hls_context_t* context) {
    void* arguments[] = {&src, &bias, this, &dst};
    return hls_pipeline_run(context, &pipeline, arguments);
}

int Pairs::bounds(hls_buffer_t& src, hls_buffer_t& dst) {
    void* arguments[] = {&src, &bias, this, &dst};
    return hls_pipeline_bounds(nullptr, &pipeline, arguments);
}

int run_job(const std::function<int(hls_call_t*)>& body, hls_context_t* context, std::vector<hls_buffer_t*> outputs,
            hls_module_t* module) {
    int32_t value = 0;
    hls_buffer_t point = hls_buffer_wrap(&value, i32, 0, nullptr);
    if (outputs.empty()) outputs = {&point};
    Job job{body, outputs};
    std::vector<hls_argument_t> declared{self_argument};
    std::vector<void*> arguments{&job};
    for (hls_buffer_t* output : outputs) {
        const char* name = output == outputs[0] ? "first" : "other";
        declared.push_back({name, hls_argument_output, output->type, output->dimensions, dimension_names});
        arguments.push_back(output);
    }
    const std::vector<hls_plan_t> plans(declared.size(), {.sides = host});
    const hls_pipeline_t pipeline{
        .abi_version = HLS_ABI_VERSION,
        .metadata = {"job", "cpu", int32_t(declared.size()), declared.data()},
        .plans = plans.data(),
        .module = module,
        .check = [](hls_call_t*, void**) { return 0; },
        .regions = job_regions,
        .body = [](hls_call_t* call, void** given) { return static_cast<Job*>(given[0])->body(call); },
    };
    return hls_pipeline_run(context, &pipeline, arguments.data());
}

int parallel_for(hls_call_t* call, int64_t count, const std::function<int(int64_t)>& task) {
    using Task = std::function<int(int64_t)>;
    const auto run = [](hls_call_t*, int64_t index, void* closure) { return (*static_cast<Task*>(closure))(index); };
    return hls_parallel_for(call, run, count, const_cast<Task*>(&task));
}

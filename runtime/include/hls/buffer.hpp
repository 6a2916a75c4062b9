// hls::Buffer<T, Rank>: an array that owns or wraps its memory, and that generated functions take. C++17.
#ifndef HLS_BUFFER_HPP
#define HLS_BUFFER_HPP

#include <hls/arguments.hpp>

namespace hls {

/// Elements of `f16` and `bf16` buffers.
struct Float16 {
    uint16_t bits;
};
struct BFloat16 {
    uint16_t bits;
};

/// The type in hls of a C++ element. Specialize it for a half-precision type of your own.
template <class T>
constexpr hls_type_t type_of() {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "hls has no such type of element");
    constexpr uint8_t code = std::is_floating_point_v<T> ? hls_type_float
                             : std::is_signed_v<T>       ? hls_type_int
                                                         : hls_type_uint;
    return {code, std::is_same_v<T, bool> ? 1 : 8 * sizeof(T), 1};
}
template <>
constexpr hls_type_t type_of<Float16>() {
    return {hls_type_float, 16, 1};
}
template <>
constexpr hls_type_t type_of<BFloat16>() {
    return {hls_type_bfloat, 16, 1};
}

/// A view of an allocation. Copies, crops and other views share the allocation, with its device memory and its dirty
/// flags, and keep it alive. A buffer that cannot be made comes out empty, with an error() that its views inherit.
template <class T, int Rank>
class Buffer : algorithms::hls_findable {
    static_assert(Rank >= 0 && Rank <= 32, "a buffer has 0 to 32 dimensions");

    using Element = std::remove_const_t<T>;
    using Shape = detail::Shape<Rank>;
    using Side = detail::Side;
    using Failure = detail::Failure;
    using Owner = std::shared_ptr<const void>;
    template <class... Ints>
    using OneEach =
        std::enable_if_t<sizeof...(Ints) == Rank && ((std::is_integral_v<Ints> || std::is_enum_v<Ints>) && ...)>;

public:
    // Making buffers. The first dimension is the innermost.

    /// Has no memory, and extents of 0.
    Buffer() : Buffer(over(nullptr, Shape{})) {}

    /// Allocates uninitialized elements, aligned to 64 bytes.
    template <class... Ints, class = OneEach<Ints...>>
    explicit Buffer(Ints... extents) : Buffer(nullptr, extents...) {
        allocate();
    }

    /// Wraps dense memory that stays the caller's. With null, it is only a shape.
    template <class... Ints, class = OneEach<Ints...>>
    explicit Buffer(T* data, Ints... extents) : Buffer(dense(data, {int64_t(extents)...})) {}

    /// Wraps memory with any `{min, extent, stride}`s. `data` is the element at the mins. The views keep `owner` alive.
    template <size_t Count>
    Buffer(T* data, const Dimension (&dimensions)[Count], const Owner& owner = {})
        : Buffer(over(data, shape_of(dimensions), owner)) {}

    /// Wraps the caller's CUDA memory, which is taken to be current, and gives it a host side.
    template <size_t Count>
    static Buffer wrap_device(T* data, const Dimension (&dimensions)[Count]) {
        Buffer result(nullptr, dimensions);
        if (result.allocate() || !result.allocation_->wrap_device(reinterpret_cast<uintptr_t>(data))) return result;
        return Buffer(result.allocation_->failure());
    }

    /// Is indexed by (x, y, c), with the channels of a pixel side by side.
    static Buffer make_interleaved(T* data, int width, int height, int channels) {
        static_assert(Rank == 3, "an interleaved image has three dimensions");
        return Buffer(data, channels, width, height).transposed(0, 1).transposed(1, 2);
    }
    static Buffer make_interleaved(int width, int height, int channels) {
        return make_interleaved(nullptr, width, height, channels).allocated();
    }

    static Buffer make_scalar() {
        static_assert(Rank == 0, "a scalar has no dimensions");
        return Buffer().allocated();
    }

    /// Allocates a buffer with the same ranges and order of strides, and no gaps.
    template <class U>
    static Buffer make_with_shape_of(const Buffer<U, Rank>& model) {
        if (model.allocation_->is_broken()) return Buffer(model.allocation_->failure());
        return packed(nullptr, model.shape_).allocated();
    }

    /// Gives this buffer new memory with its present shape. Other views keep the old.
    int allocate() {
        *this = allocated();
        return status();
    }

    // There is no move, so that no buffer is ever without an allocation to ask.
    Buffer(const Buffer&) = default;
    Buffer& operator=(const Buffer&) = default;
    template <class U, class = std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>>>
    Buffer(const Buffer<U, Rank>& other) : Buffer(other.allocation_, other.host_, other.shape_) {}

    /// Whether it has memory.
    bool defined() const { return host_ != nullptr; }
    /// The hls_error_t of the last failure of any view of the allocation, or 0, and its message.
    int status() const { return allocation_->failure().code; }
    std::string error() const { return allocation_->failure().message; }

    // The shape. A dimension that the buffer lacks is 0..1.

    static constexpr hls_type_t type() { return type_of<Element>(); }
    static constexpr int dimensions() { return Rank; }
    Dimension dim(int d) const {
        return d >= 0 && d < Rank ? Dimension(shape_[d].min, shape_[d].extent, shape_[d].stride) : Dimension(0, 1, 0);
    }
    int min(int d) const { return dim(d).min(); }
    int extent(int d) const { return dim(d).extent(); }
    int stride(int d) const { return dim(d).stride(); }
    int width() const { return extent(0); }
    int height() const { return extent(1); }
    int channels() const { return extent(2); }

    size_t number_of_elements() const {
        size_t count = 1;
        for (const hls_dimension_t& dim : shape_) count *= size_t(dim.extent);
        return count;
    }

    template <class... Ints, class = OneEach<Ints...>>
    bool contains(Ints... at) const {
        [[maybe_unused]] int d = -1;
        return ((++d, int64_t(at) >= min(d) && int64_t(at) <= dim(d).max()) && ...);
    }

    // Views. Nothing is copied, and an element keeps its coordinates unless the view is translated.

    Buffer cropped(int d, int min, int extent) const {
        if (Failure failure = check_part(d, min, extent); failure.code) return refused("cropped", failure);
        Buffer result = *this;
        if (host_ && extent > 0) result.host_ += offset(d, min);
        result.shape_[d].min = min;
        result.shape_[d].extent = extent;
        return result;
    }

    /// Crops the leading dimensions, each to a `{min, extent}`.
    Buffer cropped(std::initializer_list<std::pair<int, int>> ranges) const {
        Buffer result = *this;
        int d = 0;
        for (const auto& [min, extent] : ranges) result = result.cropped(d++, min, extent);
        return result;
    }

    /// Drops a dimension.
    auto sliced(int d, int at) const {
        static_assert(Rank > 0, "a scalar has no dimension to drop");
        if (Failure failure = check_part(d, at, 1); failure.code) return refused<Rank - 1>("sliced", failure);
        detail::Shape<Rank - 1> shape{};
        for (int i = 0; i < Rank - 1; ++i) shape[i] = shape_[i + (i >= d)];
        return Buffer<T, Rank - 1>(allocation_, host_ ? host_ + offset(d, at) : nullptr, shape);
    }

    /// Inserts a dimension whose one coordinate is `at`.
    auto embedded(int d, int at = 0) const {
        Failure failure = detail::check_dimension(d, Rank + 1);
        if (!failure.code) failure = detail::check_range(d, at, 1);
        if (failure.code || allocation_->is_broken()) return refused<Rank + 1>("embedded", failure);
        detail::Shape<Rank + 1> shape{};
        for (int i = 0; i < Rank; ++i) shape[i + (i >= d)] = shape_[i];
        shape[d] = {at, 1, 1, 0};
        return Buffer<T, Rank + 1>(allocation_, host_, shape);
    }

    Buffer transposed(int d1, int d2) const {
        for (const int d : {d1, d2})
            if (Failure failure = detail::check_dimension(d, Rank); failure.code) return refused("transposed", failure);
        Buffer result = *this;
        std::swap(result.shape_[d1], result.shape_[d2]);
        return result;
    }

    /// Adds `shift` to a dimension's coordinates.
    Buffer translated(int d, int64_t shift) const {
        Failure failure = detail::check_dimension(d, Rank);
        const auto moved = int64_t(uint64_t(min(d)) + uint64_t(shift));
        if (!failure.code) failure = detail::check_range(d, moved, extent(d));
        if (failure.code) return refused("translated", failure);
        Buffer result = *this;
        result.shape_[d].min = int32_t(moved);
        return result;
    }

    Buffer<const T, Rank> as_const() const { return *this; }

    void crop(int d, int min, int extent) { *this = cropped(d, min, extent); }
    void crop(std::initializer_list<std::pair<int, int>> ranges) { *this = cropped(ranges); }
    void transpose(int d1, int d2) { *this = transposed(d1, d2); }
    void translate(int d, int shift) { *this = translated(d, shift); }
    /// Translates the leading dimensions.
    template <class... Ints>
    void set_min(Ints... mins) {
        int d = 0;
        ((*this = translated(d, int64_t(mins) - min(d)), ++d), ...);
    }

    // Elements. Each access first fetches what the device has written, and one that could write marks the host dirty.

    /// The element at the mins.
    const T* data() const {
        if (allocation_->dirty() == Side::device) allocation_->make_current(Side::host);
        return host_;
    }
    T* data() {
        if constexpr (std::is_const_v<T>) return std::as_const(*this).data();
        if (allocation_->dirty() != Side::host) allocation_->claim(Side::host);
        return host_;
    }

    /// Does not check the coordinates.
    template <class... Ints, class = OneEach<Ints...>>
    const T& operator()(Ints... at) const {
        return data()[offset_of(at...)];
    }
    template <class... Ints, class = OneEach<Ints...>>
    T& operator()(Ints... at) {
        return data()[offset_of(at...)];
    }

    /// Calls `visit(x, y, ...)` at each point.
    template <class Visit>
    void for_each_element(Visit&& visit) const {
        if (!allocation_->is_broken()) detail::visit_points<Rank>(shape_.data(), visit);
    }

    /// Calls `visit` with this buffer's element and each of the others' at each point, in this one's order in memory.
    template <class Visit, class... Others>
    int for_each_value(Visit&& visit, Others&&... others) {
        return visit_values(visit, *this, others...);
    }
    template <class Visit, class... Others>
    int for_each_value(Visit&& visit, Others&&... others) const {
        return visit_values(visit, *this, others...);
    }

    /// Sets each element to a value, or to the result of a function of its coordinates.
    template <class Source>
    Buffer& fill(Source&& source) {
        static_assert(!std::is_const_v<T>, "const elements cannot be filled");
        if constexpr (std::is_arithmetic_v<std::decay_t<Source>> || std::is_same_v<std::decay_t<Source>, T>) {
            const T value = T(source);
            if (host_ && allocation_->is_covered_by(part())) set_host_dirty(); // nothing is worth fetching
            for_each_value([value](T& element) { element = value; });
        } else if (!fetch(*this)) {
            T* const origin = data();
            for_each_element([&](auto... at) { origin[offset_of(at...)] = T(source(at...)); });
        }
        return *this;
    }

    /// Copies the elements at the coordinates that both buffers have, as if through a temporary.
    int copy_from(const Buffer<const T, Rank>& source) {
        static_assert(!std::is_const_v<T>, "const elements cannot be written");
        Buffer common = *this;
        if (const int error = fetch(source)) return error;
        for (int d = 0; d < Rank; ++d) {
            const int first = std::max(min(d), source.min(d)), last = std::min(dim(d).max(), source.dim(d).max());
            if (last < first) return fetch(*this);
            common.crop(d, first, last - first + 1);
        }
        if (const int error = fetch(*this)) return error;
        hls_buffer_t from = source.part(), to = common.part();
        if (const int error = allocation_->note(hls_buffer_copy(nullptr, &from, nullptr, &to))) return error;
        return allocation_->commit(to, Side::host);
    }

    /// The same elements in a new allocation, on the host.
    Buffer<Element, Rank> copy() const {
        auto result = Buffer<Element, Rank>::make_with_shape_of(*this);
        return result.copy_from(*this) ? Buffer<Element, Rank>(result.allocation_->failure()) : result;
    }

    // Device memory. These act on the whole allocation, and return 0 or an hls_error_t.

    /// From now on, `cuda` calls leave their results on the device, and copy only what is dirty.
    int device_malloc(hls_context_t* context = nullptr) { return allocation_->allocate_device(context); }
    int copy_to_device(hls_context_t* context = nullptr) {
        const int error = device_malloc(context);
        return error ? error : allocation_->make_current(Side::device, context);
    }
    int copy_to_host(hls_context_t* context = nullptr) const { return allocation_->make_current(Side::host, context); }
    /// Waits for the calls that have written it, on any stream.
    int device_sync(hls_context_t* context = nullptr) const { return allocation_->wait(context); }
    /// Fetches what the device has written first.
    int device_free(hls_context_t* context = nullptr) { return allocation_->free_device(context); }

    bool has_device_allocation() const { return allocation_->is_resident(); }
    bool host_dirty() const { return allocation_->dirty() == Side::host; }
    bool device_dirty() const { return allocation_->dirty() == Side::device; }
    /// Says that this view's elements were written through a pointer that was kept or wrapped.
    int set_host_dirty() { return allocation_->commit(part(), Side::host); }

    /// As data(), for a kernel of your own on the context's stream. Null after a failure.
    T* device_data(hls_context_t* context = nullptr) {
        if (copy_to_device(context)) return nullptr;
        if (!std::is_const_v<T> && allocation_->claim(Side::device, context)) return nullptr;
        return reinterpret_cast<T*>(allocation_->with_device(part()).device);
    }

    // For other functions: `function(buffer.on_host())`. The descriptor lasts until the end of the statement.

    /// Converts to an `hls_buffer_t*` of the host side.
    detail::Loan<hls_buffer_t> on_host() const { return lend<hls_buffer_t>(); }
    /// Converts to a `halide_buffer_t*` of the host side.
    detail::Loan<halide_buffer_t> for_halide() const { return lend<halide_buffer_t>(); }

private:
    template <class, int>
    friend class Buffer;
    friend detail::Argument;
    friend detail::Query;

    Buffer(std::shared_ptr<detail::Allocation> allocation, T* host, const Shape& shape)
        : allocation_(std::move(allocation)), host_(host), shape_(shape) {}
    explicit Buffer(const Failure& failure) : Buffer(std::make_shared<detail::Allocation>(failure), nullptr, Shape{}) {}

    template <size_t Count>
    static Shape shape_of(const Dimension (&dimensions)[Count]) {
        static_assert(Count == Rank, "give one {min, extent, stride} for each dimension");
        Shape shape{};
        for (int d = 0; d < Rank; ++d)
            shape[d] = {dimensions[d].min(), dimensions[d].extent(), dimensions[d].stride(), 0};
        return shape;
    }

    static Buffer over(T* host, const Shape& shape, const Owner& owner = {}, Side dirty = Side::host) {
        detail::Span span;
        if (Failure failure = detail::measure(shape, sizeof(T), span); failure.code) return Buffer(failure);
        Buffer result(nullptr, host, shape);
        result.allocation_ = std::make_shared<detail::Allocation>(result.part(), dirty, owner);
        return result;
    }

    static Buffer packed(T* host, Shape shape) {
        const Failure failure = detail::pack(shape);
        return failure.code ? Buffer(failure) : over(host, shape);
    }

    static Buffer dense(T* host, const std::array<int64_t, Rank>& extents) {
        Shape shape{};
        for (int d = 0; d < Rank; ++d) {
            if (Failure failure = detail::check_range(d, 0, extents[d]); failure.code) return Buffer(failure);
            shape[d].extent = int32_t(extents[d]);
        }
        return packed(host, shape);
    }

    Buffer allocated() const {
        if (allocation_->is_broken()) return *this;
        detail::Span span;
        if (Failure failure = detail::measure(shape_, sizeof(T), span); failure.code) return Buffer(failure);
        char* memory = static_cast<char*>(std::aligned_alloc(64, size_t(span.bytes + 63) / 64 * 64));
        if (!memory)
            return Buffer(Failure{hls_error_out_of_memory,
                                  "out of memory: the buffer needs " + std::to_string(span.bytes) + " bytes"});
        const Owner owner(memory, [](void* block) { std::free(block); });
        return over(reinterpret_cast<T*>(memory + span.origin), shape_, owner, Side::none);
    }

    Failure check_part(int d, int min, int extent) const {
        const Failure failure = detail::check_dimension(d, Rank);
        return failure.code ? failure : detail::check_part(d, shape_[d], min, extent);
    }

    /// The first mistake in a chain of views is the one to report.
    template <int NewRank = Rank>
    Buffer<T, NewRank> refused(const char* function, const Failure& failure) const {
        if (allocation_->is_broken()) return Buffer<T, NewRank>(allocation_->failure());
        return Buffer<T, NewRank>(Failure{failure.code, function + (": " + failure.message)});
    }

    ptrdiff_t offset(int d, ptrdiff_t at) const { return (at - shape_[d].min) * shape_[d].stride; }

    template <class... Ints>
    ptrdiff_t offset_of(Ints... at) const {
        ptrdiff_t total = 0;
        [[maybe_unused]] int d = 0;
        ((total += offset(d++, ptrdiff_t(at))), ...);
        return total;
    }

    /// The host side, with no flags. It points at this object's shape.
    hls_buffer_t part() const {
        return hls_buffer_wrap(const_cast<Element*>(host_), type(), Rank, const_cast<hls_dimension_t*>(shape_.data()));
    }

    /// Makes `other` readable on the host, or takes on the reason why it is not.
    template <class U>
    int fetch(const Buffer<U, Rank>& other) const {
        if (other.copy_to_host()) return allocation_->fail(other.allocation_->failure());
        if (other.host_ || other.number_of_elements() == 0) return 0;
        return allocation_->fail({hls_error_host_is_null, "the buffer has no memory: call allocate() first"});
    }

    template <class Visit, class... All>
    int visit_values(Visit& visit, All&... all) const {
        int error = 0;
        if (((error = fetch(all)) || ...) || number_of_elements() == 0) return error;
        for (int d = 0; d < Rank; ++d)
            for (const Failure& failure : {detail::check_part(d, all.shape_[d], min(d), extent(d))...})
                if (failure.code) return allocation_->fail({failure.code, "for_each_value: " + failure.message});
        const auto cursor = [&](auto& buffer) {
            auto* at = buffer.data();
            for (int d = 0; d < Rank; ++d) at += buffer.offset(d, min(d));
            return detail::Cursor<std::remove_pointer_t<decltype(at)>>{at, buffer.shape_.data()};
        };
        detail::visit_values<Rank>(shape_.data(), detail::storage_order(shape_).data(), visit, cursor(all)...);
        return 0;
    }

    template <class Raw>
    detail::Loan<Raw> lend() const {
        const int error = std::is_const_v<T> ? copy_to_host() : allocation_->claim(Side::host);
        return {allocation_, part(), error == 0};
    }

    std::shared_ptr<detail::Allocation> allocation_;
    T* host_;
    Shape shape_;
};

} // namespace hls

#endif

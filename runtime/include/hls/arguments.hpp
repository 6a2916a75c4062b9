// How an hls::Buffer reaches a function that takes a descriptor. Included by <hls/buffer.hpp>.
#ifndef HLS_ARGUMENTS_HPP
#define HLS_ARGUMENTS_HPP

#include <hls/allocation.hpp>

#include <string_view>
#include <type_traits>

struct halide_buffer_t;

namespace hls {

template <class T, int Rank>
class Buffer;

namespace detail {

/// One argument of a generated function. It refers to what it is made from.
class Argument {
public:
    Argument(void* scalar) : given_(scalar) {}
    Argument(hls_buffer_t* buffer, bool) : given_(buffer) {}
    Argument(halide_buffer_t* buffer, bool) : given_(buffer) {}
    template <class T, int Rank>
    Argument(const Buffer<T, Rank>& buffer, bool is_output) : part_(buffer.part()), is_output_(is_output) {
        // A broken buffer goes as null, for the call to refuse by name.
        if (!buffer.allocation_->is_broken()) allocation_ = buffer.allocation_.get();
    }

    /// The runtime would copy only the part, which one pair of flags cannot record. So the whole is copied here.
    int prepare(Side side, hls_context_t* context) {
        if (!allocation_) return 0;
        const bool is_replaced = is_output_ && allocation_->is_covered_by(part_);
        if (const int error = is_replaced ? 0 : allocation_->make_current(side, context)) return error;
        part_ = allocation_->with_device(part_);
        if (is_output_) part_.flags = 0; // so that afterward they say where it was written
        return 0;
    }

    void* address() { return allocation_ ? &part_ : given_; }

    int finish(hls_context_t* context) {
        return allocation_ && is_output_ && part_.flags ? allocation_->commit(part_, Side(part_.flags), context) : 0;
    }

private:
    void* given_ = nullptr;
    Allocation* allocation_ = nullptr;
    hls_buffer_t part_{};
    bool is_output_ = false;
};

/// A descriptor with dimensions of its own and no device memory, as `Raw*`. It lasts as long as this object.
template <class Raw>
class Loan {
public:
    Loan(std::shared_ptr<Allocation> allocation, const hls_buffer_t& part, bool is_current)
        : allocation_(std::move(allocation)), shape_(part.dim, part.dim + part.dimensions), part_(part),
          is_current_(is_current) {
        part_.dim = shape_.data();
        part_.flags = hls_host_dirty;
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;

    /// Halide's GPU pipelines leave their results in device memory that they give the descriptor.
    ~Loan() {
        if (!part_.device) return;
        allocation_->note(hls_copy_to_host(nullptr, &part_));
        allocation_->note(hls_device_free(nullptr, &part_));
    }

    operator Raw*() { return is_current_ ? reinterpret_cast<Raw*>(&part_) : nullptr; }

private:
    std::shared_ptr<Allocation> allocation_;
    std::vector<hls_dimension_t> shape_;
    hls_buffer_t part_;
    bool is_current_;
};

/// An argument of a bounds query. Only a buffer with no memory takes the answer, so the others go as copies.
class Query {
public:
    explicit Query(hls_buffer_t* buffer) : given_(buffer) {}
    template <class T, int Rank>
    explicit Query(const Buffer<T, Rank>& buffer) : shape_(buffer.shape_.begin(), buffer.shape_.end()) {
        part_ = buffer.part();
        part_.dim = shape_.data();
        if (!buffer.allocation_->is_broken()) given_ = &part_;
    }
    template <class T, int Rank>
    explicit Query(Buffer<T, Rank>& buffer) : Query(std::as_const(buffer)) {
        if (!part_.host) part_.dim = buffer.shape_.data();
    }
    Query(const Query&) = delete;
    Query& operator=(const Query&) = delete;

    operator hls_buffer_t*() const { return given_; }

private:
    std::vector<hls_dimension_t> shape_;
    hls_buffer_t part_{};
    hls_buffer_t* given_ = nullptr;
};

template <class>
constexpr bool has_const_elements = false;
template <class T, int Rank>
constexpr bool has_const_elements<Buffer<T, Rank>> = std::is_const_v<T>;

} // namespace detail

/// Generated headers put their overloads here, in terms of these names. No algorithm's name starts with `hls_`.
namespace algorithms {

/// Buffer's base, by which a call finds the overloads.
struct hls_findable {};

template <class Given>
struct hls_input : detail::Argument {
    explicit hls_input(Given& given) : Argument(given, false) {}
};

template <class Given>
struct hls_output : detail::Argument {
    static_assert(!detail::has_const_elements<std::decay_t<Given>>, "an output cannot have const elements");
    explicit hls_output(Given& given) : Argument(given, true) {}
};

template <class Given>
struct hls_query : detail::Query {
    explicit hls_query(Given& given) : Query(given) {}
};

template <class... Given>
int hls_invoke(const hls_metadata_t* metadata, hls_context_t* context, const Given&... given) {
    const auto side = std::string_view(metadata->target) == "cuda" ? detail::Side::device : detail::Side::host;
    detail::Argument arguments[] = {given...};
    void* addresses[sizeof...(Given)];
    for (size_t i = 0; i < sizeof...(Given); ++i) {
        if (const int error = arguments[i].prepare(side, context)) return error;
        addresses[i] = arguments[i].address();
    }
    int result = metadata->call(context, addresses);
    for (detail::Argument& argument : arguments) {
        if (const int error = argument.finish(context); !result) result = error;
    }
    return result;
}

} // namespace algorithms
} // namespace hls

#endif

// The memory behind an hls::Buffer and its views, and which side of it is current. Included by <hls/buffer.hpp>.
#ifndef HLS_ALLOCATION_HPP
#define HLS_ALLOCATION_HPP

#include <hls/shape.hpp>

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace hls::detail {

/// A side has the value of its dirty flag.
enum class Side : uint64_t { none = 0, host = hls_host_dirty, device = hls_device_dirty };

constexpr Side other(Side side) { return side == Side::host ? Side::device : Side::host; }

/// At most one side is dirty, and that side is current for every element. A `part` is a descriptor of some of them.
class Allocation {
public:
    /// `whole` may have no host memory, and has no device memory.
    Allocation(const hls_buffer_t& whole, Side dirty, std::shared_ptr<const void> owner)
        : shape_(whole.dim, whole.dim + whole.dimensions), whole_(whole), owner_(std::move(owner)), dirty_(dirty) {
        whole_.dim = shape_.data();
    }
    /// Stands for a buffer that could not be made.
    explicit Allocation(Failure failure) : failure_(std::move(failure)), is_broken_(true) {}
    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;
    ~Allocation() {
        if (whole_.device) hls_device_free(nullptr, &whole_);
    }

    bool is_broken() const { return is_broken_; }
    Side dirty() const { return dirty_.load(std::memory_order_acquire); }
    bool is_resident() const {
        const std::lock_guard lock(mutex_);
        return whole_.device != 0;
    }

    Failure failure() const {
        const std::lock_guard lock(mutex_);
        return failure_;
    }
    int fail(Failure failure) {
        const std::lock_guard lock(mutex_);
        if (!is_broken_) failure_ = std::move(failure);
        return failure_.code;
    }
    /// Passes on the result of a function of the runtime.
    int note(int code) { return code ? fail({code, hls_last_error()}) : 0; }

    /// Views are made by dropping elements, so one with as many has them all.
    bool is_covered_by(const hls_buffer_t& part) const { return count(part) == count(whole_); }

    /// Adds the device memory and the flags to a part that has only host memory.
    hls_buffer_t with_device(hls_buffer_t part) const {
        const std::lock_guard lock(mutex_);
        if (!whole_.device) return part;
        part.device = whole_.device + (part.host - whole_.host);
        part.device_interface = whole_.device_interface;
        part.flags = uint64_t(dirty());
        return part;
    }

    /// Copies everything to `side`, if it exists and is behind.
    int make_current(Side side, hls_context_t* context = nullptr) {
        if (is_broken_) return failure_.code;
        if (dirty() != other(side)) return 0;
        const std::lock_guard lock(mutex_);
        if (dirty() != other(side) || !whole_.device) return 0;
        if (const int error = copy(whole_, side, context)) return error;
        dirty_ = Side::none;
        return 0;
    }

    /// Makes `side` current, and takes it that any element will be written there.
    int claim(Side side, hls_context_t* context = nullptr) {
        const std::lock_guard lock(mutex_);
        if (const int error = make_current(side, context)) return error;
        mark(side, context);
        return 0;
    }

    /// Records that all of `part` was written on `side`. If the rest is newer on the other side, the part joins it.
    int commit(const hls_buffer_t& part, Side side, hls_context_t* context = nullptr) {
        const std::lock_guard lock(mutex_);
        if (is_covered_by(part)) {
            if (side == Side::device) streams_.clear();
        } else if (dirty() == other(side)) {
            if (const int error = copy(with_device(part), other(side), context)) return error;
            side = other(side);
        }
        mark(side, context);
        return 0;
    }

    int allocate_device(hls_context_t* context) {
        const std::lock_guard lock(mutex_);
        if (is_broken_) return failure_.code;
        if (!whole_.host) return fail({hls_error_host_is_null, "the buffer has no memory: call allocate() first"});
        return note(hls_device_malloc(context, &whole_, hls_cuda_device_interface()));
    }

    int wrap_device(uint64_t address) {
        const std::lock_guard lock(mutex_);
        if (const int error = note(hls_cuda_wrap(nullptr, &whole_, address))) return error;
        if (whole_.device) mark(Side::device, nullptr);
        return 0;
    }

    int free_device(hls_context_t* context) {
        const std::lock_guard lock(mutex_);
        if (const int error = claim(Side::host, context)) return error;
        streams_.clear();
        return note(hls_device_free(context, &whole_));
    }

    /// Waits for the streams that have written the device memory, and forgets them even if that fails.
    int wait(hls_context_t* context) {
        const std::lock_guard lock(mutex_);
        hls_context_t writer = context ? *context : hls_context_t{};
        int error = 0;
        for (void* stream : std::exchange(streams_, {})) {
            writer.cuda_stream = stream;
            if (!error) error = note(hls_device_sync(&writer, &whole_));
        }
        return error;
    }

private:
    static uint64_t count(const hls_buffer_t& part) {
        uint64_t product = 1;
        for (int d = 0; d < part.dimensions; ++d) product *= uint64_t(part.dim[d].extent);
        return product;
    }

    void mark(Side side, const hls_context_t* context) {
        dirty_ = side;
        void* stream = context ? context->cuda_stream : nullptr;
        if (side == Side::device && std::count(streams_.begin(), streams_.end(), stream) == 0)
            streams_.push_back(stream);
    }

    int copy(hls_buffer_t part, Side to, hls_context_t* context) {
        if (const int error = wait(context)) return error;
        part.flags = uint64_t(other(to));
        return note(to == Side::host ? hls_copy_to_host(context, &part) : hls_copy_to_device(context, &part, nullptr));
    }

    std::vector<hls_dimension_t> shape_;
    hls_buffer_t whole_{};
    std::shared_ptr<const void> owner_;
    std::atomic<Side> dirty_{Side::none};
    std::vector<void*> streams_;
    Failure failure_;
    const bool is_broken_ = false;
    mutable std::recursive_mutex mutex_; // recursive, since a context's on_error may look at the buffer
};

} // namespace hls::detail

#endif

// Device memory: a pool for the temporaries of calls, and allocations that buffers own.
//
// A pooled block is reused only on the stream that last used it, which orders the new work after the old with no wait
// on the host. The driver's own stream-ordered pool would give its memory back at every synchronization.
#pragma once

#include "cuda/driver.hpp"

namespace hlsrt::cuda {

struct Block {
    Address address;
    uint64_t bytes;
    Stream stream;
    /// Marks the last use, on all but the default stream: a destroyed stream's handle may name a new one.
    Event released;
    Block* next;
};

int take_block(hls_call_t& call, uint64_t bytes, const char* name, Block*& block);
/// Work already queued on the call's stream may still use it.
void keep_block(hls_call_t& call, Block* block);
/// Frees the idle blocks and every texture object of the call's CUDA context, which must be idle.
void free_kept_resources(hls_call_t& call);
/// Frees the records of all device memory, and none of that memory.
void forget_memory();

/// Sets `address` to `origin` bytes into a new allocation.
int allocate_owned(hls_call_t& call, uint64_t bytes, uint64_t origin, const char* name, uint64_t& address);
/// Where the allocation that holds `address` was made, or null if allocate_owned did not make it.
Gpu* owner_of(uint64_t address);
/// Waits for the allocation's GPU, and frees it. An address that allocate_owned did not give is the application's.
/// Returns an error only if the allocation remains, and records any other.
int free_owned(hls_call_t& call, uint64_t address);

} // namespace hlsrt::cuda

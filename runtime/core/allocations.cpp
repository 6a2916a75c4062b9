#include "core/allocations.hpp"

#include <cstdlib>
#include <search.h>

namespace hlsrt {
namespace {

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

[[gnu::constructor]] void start() {
    const auto unlock = [] { pthread_mutex_unlock(&mutex); };
    pthread_atfork([] { pthread_mutex_lock(&mutex); }, unlock, unlock);
}

/// Two that overlap are equal.
int compare(const void* left, const void* right) {
    const auto &a = *static_cast<const Allocation*>(left), &b = *static_cast<const Allocation*>(right);
    return a.base + a.bytes <= b.base ? -1 : b.base + b.bytes <= a.base;
}

Allocation* overlapping(const Allocation& key, void** tree) {
    void* node = tfind(&key, tree, compare);
    return node ? *static_cast<Allocation**>(node) : nullptr;
}

void remove_overlapping(const Allocation& key, void** tree) {
    while (Allocation* found = overlapping(key, tree)) {
        tdelete(found, tree, compare);
        free(found);
    }
}

} // namespace

bool Allocations::add(const Allocation& allocation) {
    auto* record = static_cast<Allocation*>(malloc(sizeof(Allocation)));
    if (!record) return false;
    *record = allocation;
    const Lock lock(mutex);
    remove_overlapping(allocation, &tree_);
    if (tsearch(record, &tree_, compare)) return true;
    free(record);
    return false;
}

std::optional<Allocation> Allocations::find(uint64_t address) {
    const Lock lock(mutex);
    const Allocation* found = overlapping({address, 1}, &tree_);
    return found ? std::optional(*found) : std::nullopt;
}

void Allocations::remove(uint64_t address) {
    const Lock lock(mutex);
    remove_overlapping({address, 1}, &tree_);
}

void Allocations::clear() {
    const Lock lock(mutex);
    tdestroy(tree_, free);
    tree_ = nullptr;
}

} // namespace hlsrt

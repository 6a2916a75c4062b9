#include "cuda/texture_cache.hpp"

#include "cuda/memory.hpp"

#include <cstdlib>
#include <utility>

namespace hlsrt::cuda {

struct Texture {
    TextureKey key;
    TextureObject object;
    Texture* next;
};

struct Lease {
    const hls_call_t* call;
    pthread_t thread;
    bool used;
    TextureObject object;
    Block* copy;
    Lease* next;
};

namespace {

constexpr int texture_limit = 1024;

/// Unlinks the nodes that `chosen` picks, and returns them in the same order.
template <class Node, class Chosen>
Node* extract(Node*& list, Chosen chosen) {
    Node *taken = nullptr, **end = &taken;
    for (Node** link = &list; Node* node = *link;) {
        if (chosen(*node)) {
            *link = node->next;
            *end = node;
            end = &node->next;
        } else {
            link = &node->next;
        }
    }
    *end = nullptr;
    return taken;
}

void destroy(const Session& session, Texture* list) {
    while (Texture* texture = list) {
        list = texture->next;
        session.check(driver.cuTexObjectDestroy(texture->object), hls_error_device_free, "free a texture");
        free(texture);
    }
}

int create(const Session& session, const TextureKey& key, Texture*& texture) {
    if (!(texture = static_cast<Texture*>(malloc(sizeof(Texture)))))
        return session.call.fail(hls_error_out_of_memory, "out of memory");
    *texture = {.key = key};
    const PitchedResource resource{.first = key.first,
                                   .format = key.format,
                                   .channels = key.channels,
                                   .width = size_t(key.width),
                                   .height = size_t(key.height),
                                   .pitch = size_t(key.pitch)};
    const TextureSettings settings{.address_modes = {key.address_mode, key.address_mode, key.address_mode},
                                   .filter = key.filter,
                                   .flags = key.flags};
    const Result result = driver.cuTexObjectCreate(&texture->object, &resource, &settings, nullptr);
    if (result) free(texture);
    return session.check(result, hls_error_device, "create a texture");
}

bool is_leased(const Gpu& gpu, const Texture& texture) {
    const Lease* lease = gpu.leases;
    while (lease && lease->object != texture.object) lease = lease->next;
    return lease != nullptr;
}

/// Sets `evicted` to the older half of a full cache, so that one wait makes room for many.
int start_lease(const Session& session, const TextureKey& key, Lease& lease, Texture*& evicted) {
    Gpu& gpu = *session.call.gpu;
    const Lock lock(gpu.mutex);
    int count = 0;
    Texture** link = &gpu.textures;
    for (; *link && (*link)->key != key; link = &(*link)->next) ++count;
    Texture* texture = *link;
    if (texture) {
        *link = texture->next;
    } else if (const int error = create(session, key, texture)) {
        return error;
    } else if (count >= texture_limit) {
        int age = 0;
        evicted = extract(gpu.textures,
                          [&](const Texture& old) { return ++age > texture_limit / 2 && !is_leased(gpu, old); });
    }
    texture->next = gpu.textures;
    gpu.textures = texture;
    lease.object = texture->object;
    lease.next = gpu.leases;
    gpu.leases = &lease;
    session.call.leases_textures = true;
    return 0;
}

Lease* take_lease(Gpu& gpu) {
    const Lock lock(gpu.mutex);
    return gpu.spare_leases ? std::exchange(gpu.spare_leases, gpu.spare_leases->next)
                            : static_cast<Lease*>(malloc(sizeof(Lease)));
}

void keep_lease(Gpu& gpu, Lease* lease) {
    const Lock lock(gpu.mutex);
    lease->next = std::exchange(gpu.spare_leases, lease);
}

bool is_of_this_thread(const Lease& lease, const hls_call_t& call) {
    return lease.call == &call && pthread_equal(lease.thread, pthread_self());
}

/// The newest ends first, so the pool gives the same blocks in the same order next time, and their objects are found.
template <class Chosen>
void end_chosen_leases(hls_call_t& call, Chosen chosen) {
    if (!call.leases_textures) return;
    Lease* list = nullptr;
    {
        const Lock lock(call.gpu->mutex);
        list = extract(call.gpu->leases, chosen);
    }
    while (Lease* lease = list) {
        list = lease->next;
        if (lease->copy) keep_block(call, lease->copy);
        keep_lease(*call.gpu, lease);
    }
}

} // namespace

int lease_texture(const Session& session, const TextureKey& key, Block* copy, uint64_t& handle) {
    hls_call_t& call = session.call;
    Lease* lease = take_lease(*call.gpu);
    if (lease) *lease = {.call = &call, .thread = pthread_self(), .copy = copy};
    Texture* evicted = nullptr;
    if (const int error =
            lease ? start_lease(session, key, *lease, evicted) : call.fail(hls_error_out_of_memory, "out of memory")) {
        if (copy) keep_block(call, copy);
        free(lease);
        return error;
    }
    handle = lease->object;
    const int error = evicted ? synchronize(call, true) : 0;
    destroy(session, evicted);
    return error;
}

void mark_leases_used(hls_call_t& call) {
    if (!call.leases_textures) return;
    const Lock lock(call.gpu->mutex);
    for (Lease* lease = call.gpu->leases; lease; lease = lease->next) {
        if (is_of_this_thread(*lease, call)) lease->used = true;
    }
}

void end_used_leases(hls_call_t& call) {
    end_chosen_leases(call, [&](const Lease& lease) { return is_of_this_thread(lease, call) && lease.used; });
}

void end_leases(hls_call_t& call) {
    end_chosen_leases(call, [&](const Lease& lease) { return lease.call == &call; });
}

void forget_textures(Gpu& gpu) {
    while (gpu.textures) free(std::exchange(gpu.textures, gpu.textures->next));
    while (gpu.spare_leases) free(std::exchange(gpu.spare_leases, gpu.spare_leases->next));
}

void destroy_textures(const Session& session, Address start, uint64_t bytes) {
    Gpu& gpu = *session.call.gpu;
    const Lock lock(gpu.mutex);
    destroy(session, extract(gpu.textures, [&](const Texture& texture) { return texture.key.first - start < bytes; }));
}

} // namespace hlsrt::cuda

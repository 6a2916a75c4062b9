/* Two allocators, with the signatures that both Halide's runtime and hlsc's take. */
#define _GNU_SOURCE
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Halide wants blocks aligned to 128 bytes, and may read a little past either end. */
enum { margin = 128, huge_page = 2 << 20, classes_per_doubling = 4 };

struct header {
    struct header* next;
    size_t size;
};

static void* payload(struct header* block) { return (char*)block + margin; }
static struct header* header_of(void* memory) { return (struct header*)((char*)memory - margin); }
static size_t round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

static struct header* fresh_block(size_t size) {
    size_t alignment = size > huge_page / 2 ? huge_page : margin;
    struct header* block = aligned_alloc(alignment, round_up(size, alignment));
    if (block && alignment == huge_page) madvise(block, round_up(size, alignment), MADV_HUGEPAGE);
    return block;
}

/* The pool keeps every freed block, and puts large ones on huge pages. Halide frees a block on the thread that asked
 * for it, so each thread has lists of its own, and no lock. */
static _Thread_local struct header* unused[64 * classes_per_doubling];

static size_t class_step(size_t size) { return ((size_t)1 << (63 - __builtin_clzl(size))) / classes_per_doubling; }

static struct header** list_for(size_t size) {
    return &unused[(63 - __builtin_clzl(size)) * classes_per_doubling + size / class_step(size) % classes_per_doubling];
}

void* pool_allocate(void* user, size_t bytes) {
    (void)user;
    size_t size = round_up(bytes + 2 * margin, class_step(bytes + 2 * margin));
    struct header** list = list_for(size);
    struct header* block = *list;
    if (block) {
        *list = block->next;
    } else {
        block = fresh_block(size);
        if (!block) return NULL;
        block->size = size;
    }
    return payload(block);
}

void pool_release(void* user, void* memory) {
    (void)user;
    struct header* block = header_of(memory);
    struct header** list = list_for(block->size);
    block->next = *list;
    *list = block;
}

/* The counter records the most bytes that were asked for and not yet freed. */
static atomic_size_t live, peak;

void* counted_allocate(void* user, size_t bytes) {
    (void)user;
    struct header* block = fresh_block(bytes + 2 * margin);
    if (!block) return NULL;
    block->size = bytes;
    size_t now = atomic_fetch_add(&live, bytes) + bytes, most = peak;
    while (most < now && !atomic_compare_exchange_weak(&peak, &most, now)) {
    }
    return payload(block);
}

void counted_release(void* user, void* memory) {
    (void)user;
    live -= header_of(memory)->size;
    free(header_of(memory));
}

size_t take_peak(void) { return atomic_exchange(&peak, live); }

#include "history.hpp"

#include "error.hpp"

#include <algorithm>

namespace hlssim {
namespace {

constexpr int page_bits = 12;

// By kind of access: Read, Write, ReadOnly, AtomicRead, AtomicWrite.
/// The kinds that each conflicts with, Read in bit 0.
constexpr unsigned conflicts[] = {0b10010, 0b11111, 0b10010, 0b00010, 0b00111};
/// How many stamps a cell keeps. Many threads may read at once, and two are enough: any writer differs from one.
constexpr size_t witnesses[] = {2, 1, 1, 2, 2};

} // namespace

uint32_t Clock::tick() {
    if (now_ + 1 == Stamp::in_flight)
        fail(Status::LaunchTimeout, "the launch has more than {} blocks and barriers", now_);
    return ++now_;
}

void Clock::start_block() {
    block_start_ = phase_start_ = tick();
    block_starts_.push_back(now_);
}

void Clock::meet(uint32_t thread, Lanes lanes) {
    if (met_.size() <= thread) met_.resize(thread + 1);
    for_each_lane(lanes, [&](int lane) { met_[thread][lane] = now_; });
}

bool Clock::has_met(Stamp earlier, uint32_t thread) const {
    return thread < met_.size() && earlier.thread() / warp_size == thread / warp_size &&
           earlier.time() < met_[thread][earlier.thread() % warp_size];
}

uint64_t Clock::block_at(uint32_t time) const {
    return std::ranges::upper_bound(block_starts_, time) - block_starts_.begin() - 1;
}

std::optional<Conflict> History::record(const Request& request, const Clock& clock) {
    switch (request.access) {
    case Access::Read: return record_as<Access::Read>(request, clock);
    case Access::Write: return record_as<Access::Write>(request, clock);
    case Access::ReadOnly: return record_as<Access::ReadOnly>(request, clock);
    case Access::AtomicRead: return record_as<Access::AtomicRead>(request, clock);
    default: return record_as<Access::AtomicWrite>(request, clock);
    }
}

template <Access Kind>
std::optional<Conflict> History::record_as(const Request& request, const Clock& clock) {
    constexpr int kind = int(Kind);
    const uint32_t origin = per_block_ ? clock.block_start() : 1; // earlier stamps do not count
    Page* page = nullptr;
    uint64_t page_number = UINT64_MAX;
    for (Lanes lanes = request.lanes; lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        const uint32_t thread = request.first_thread + lane;
        const uint64_t offset = request.offsets[lane];
        if (offset >> page_bits != page_number)
            page = &prepare(page_number = offset >> page_bits, kind, request.size_log);
        size_t cell = (offset & low_mask(page_bits)) >> page->cell_bits;
        for (const size_t end = cell + (1 << (request.size_log - page->cell_bits)); cell < end; ++cell) {
#pragma GCC unroll 5
            for (int rival = 0; rival < kind_count; ++rival) {
                if (!((conflicts[kind] & page->kinds) >> rival & 1)) continue;
                const bool always = Kind == Access::ReadOnly || Access(rival) == Access::ReadOnly;
                for (size_t i = 0; i < witnesses[rival]; ++i) {
                    const Stamp earlier = page->cells[rival][cell * witnesses[rival] + i];
                    if (earlier.time() >= origin && (always || !clock.precedes(earlier, thread)))
                        return Conflict{lane, earlier};
                }
            }
            // The first witness stays until an access that is ordered after it takes its place.
            Stamp* kept = &page->cells[kind][cell * witnesses[kind]];
            if (witnesses[kind] == 2 && kept->time() >= origin && !clock.precedes(*kept, thread)) ++kept;
            *kept = {clock.now(), thread, request.pc};
        }
    }
    return std::nullopt;
}

void History::restamp_write(uint64_t offset, int bytes, Stamp stamp) {
    Page& page = *pages_[offset >> page_bits];
    Stamp* const first = &page.cells[int(Access::Write)][(offset & low_mask(page_bits)) >> page.cell_bits];
    std::fill_n(first, bytes >> page.cell_bits, stamp);
}

History::Page& History::prepare(uint64_t number, int kind, int size_log) {
    if (pages_.size() <= number) pages_.resize(number + 1);
    if (!pages_[number]) pages_[number] = std::make_unique<Page>(Page{.cell_bits = size_log});
    Page& page = *pages_[number];
    if (size_log < page.cell_bits) split_cells(page, size_log);
    if (page.cells[kind].empty()) page.cells[kind].resize(witnesses[kind] << (page_bits - page.cell_bits));
    page.kinds |= 1U << kind;
    return page;
}

void History::split_cells(Page& page, int cell_bits) {
    const int finer = page.cell_bits - cell_bits;
    for (int kind = 0; kind < kind_count; ++kind) {
        std::vector<Stamp> fine(page.cells[kind].size() << finer);
        const size_t width = witnesses[kind];
        for (size_t i = 0; i < fine.size(); ++i) fine[i] = page.cells[kind][(i / width >> finer) * width + i % width];
        page.cells[kind] = std::move(fine);
    }
    page.cell_bits = cell_bits;
}

} // namespace hlssim
